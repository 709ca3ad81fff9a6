import json
from pathlib import Path

import pytest

from axonx_bot.slack import errors

REFERENCE = Path(__file__).parents[3] / "shared" / "slack-data" / "method-reference"
METHODS = ("chat.*", "agents.*", "files.*External", "reactions.*", "auth.*", "conversations.[hr]*")
KINDS = (errors.RATE_LIMITED, errors.PASSING, errors.TOKEN_NEEDS_REPAIR, errors.CHANNEL_NEEDS_REPAIR, errors.FINAL)


@pytest.mark.skipif(not REFERENCE.is_dir(), reason="Slack's method reference is not beside the checkout")
def test_each_error_that_slack_documents_for_delivery_is_of_exactly_one_kind():
    pages = [page for method in METHODS for page in REFERENCE.glob(f"{method}.json")]
    documented = {code for page in pages for code in json.loads(page.read_text()).get("errors", ())}
    assert len(documented) > 100
    assert [code for code in documented if sum(code in kind for kind in KINDS) != 1] == []


@pytest.mark.parametrize(
    ("method", "code", "kind"),
    [
        ("chat.postMessage", "message_limit_exceeded", errors.SlackNoAnswer),
        ("chat.update", "is_inactive", errors.SlackNeedsRepair),
        ("chat.postMessage", "missing_scope", errors.SlackNeedsRepair),
        ("files.getUploadURLExternal", "missing_scope", errors.SlackErrorAnswer),
        ("chat.postMessage", "invented_tomorrow", errors.SlackErrorAnswer),
    ],
)
def test_an_error_is_sorted_by_what_would_help(method, code, kind):
    assert type(errors.error_for(method, code)) is kind
