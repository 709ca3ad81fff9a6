import pytest

from tests.features.studies.common import STUDY
from tests.sandbox.replay.helper import run_replay, write_recording


@pytest.mark.slow
def test_a_replay_says_that_it_cannot_repeat_a_search(tmp_path):
    replies = [{"calls": [{"tool": "submit_study", "arguments": STUDY}]}, {"text": "Proposed."}]
    lines = [{"type": "say", "text": "<@UBOT> search"}, {"type": "model", "when": "search", "replies": replies}]
    click = {"type": "click", "button": "approve", "request": 1}
    result = run_replay(write_recording(tmp_path / "a.jsonl", *lines, click))
    assert "It ran 0 of" in result.stdout and "a study's search is not recorded" in result.stderr
