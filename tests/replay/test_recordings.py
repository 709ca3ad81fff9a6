"""Adding a case is adding NAME.jsonl and NAME.txt to recordings/."""

from pathlib import Path

import pytest

from tests.replay.helper import assert_replays

QUICK = {"ask-approve-reject-resume"}
"""Each replay starts an AxonX and a bot of its own, so the others wait for `make test-all`."""
CASES = [
    pytest.param(path, id=path.stem, marks=() if path.stem in QUICK else pytest.mark.slow)
    for path in sorted(Path(__file__).with_name("recordings").glob("*.jsonl"))
]


@pytest.mark.parametrize("recording", CASES)
def test_a_recording_gives_its_transcript(recording):
    assert_replays(recording)
