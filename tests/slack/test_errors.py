import json
from pathlib import Path

import pytest

from axonx_bot.slack import api_errors

REFERENCE = Path(__file__).parents[3] / "shared" / "slack-data" / "method-reference"
METHODS = ("chat.*", "agents.*", "files.*External", "reactions.*", "auth.*", "conversations.[hr]*")
KINDS = (
    api_errors.RATE_LIMITED,
    api_errors.PASSING,
    api_errors.TOKEN_NEEDS_REPAIR,
    api_errors.CHANNEL_NEEDS_REPAIR,
    api_errors.FINAL,
)


@pytest.mark.skipif(not REFERENCE.is_dir(), reason="Slack's method reference is not beside the checkout")
def test_each_error_that_slack_documents_for_delivery_is_of_exactly_one_kind():
    pages = [page for method in METHODS for page in REFERENCE.glob(f"{method}.json")]
    documented = {code for page in pages for code in json.loads(page.read_text()).get("errors", ())}
    assert len(documented) > 100
    assert [code for code in documented if sum(code in kind for kind in KINDS) != 1] == []


@pytest.mark.parametrize(
    ("method", "code", "kind"),
    [
        ("chat.postMessage", "message_limit_exceeded", api_errors.SlackNoAnswer),
        ("chat.update", "is_inactive", api_errors.SlackNeedsRepair),
        ("chat.postMessage", "missing_scope", api_errors.SlackNeedsRepair),
        ("files.getUploadURLExternal", "missing_scope", api_errors.SlackErrorAnswer),
        ("chat.postMessage", "invented_tomorrow", api_errors.SlackErrorAnswer),
    ],
)
def test_an_error_is_sorted_by_what_would_help(method, code, kind):
    assert type(api_errors.error_for(method, code)) is kind
