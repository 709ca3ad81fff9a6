"""Whatever the model writes and wherever its deltas end, Slack never sees a ping, an image or a secret."""

from itertools import pairwise
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from axonx_bot.sandbox.slack import exposure
from axonx_bot.slack.output.defuse import defuse
from axonx_bot.support.redaction import Redactor

SECRETS = ["Zq7-service-tokens", "signing-Zq7!", "xoxb-Zq7-123"]
TOKENS = ["xoxp-Zq7-9", "xapp-1-Zq7", "sk-ant-Zq7"]
REDACTOR = Redactor(SECRETS, [Path("/home/Zq7/workspace")])
PIECES = [
    *("<!channel>", "<!here|here>", "<@UALICE>", "<!subteam^S1>", "@here", "@everyone", "<\\@UBOB>", "&lt;!here&gt;"),
    *("![x](http://a.invalid/x.png)", "![x][ref]\n\n[ref]: http://a.invalid/x.png", "<img src='http://a.invalid'>"),
    *("<", "!", "@", "[", "&", "\\", "here", "UALICE>", "`", "\n", " ", "x", "s", "好", "&#60;"),
    *SECRETS,
    *(f" {token} " for token in TOKENS),
    " /home/Zq7/workspace/a.csv",
]
answers = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def stages(answer):
    """What Slack could be shown after each character, which covers every way to divide the answer."""
    growing = [defuse(answer[:end], REDACTOR, is_whole=False) for end in range(len(answer) + 1)]
    return [*growing, defuse(answer, REDACTOR, is_whole=True)]


@given(answers)
@settings(max_examples=300, deadline=None)
def test_no_stage_of_an_answer_pings_fetches_or_shows_part_of_a_secret(answer):
    for shown in set(stages(answer)):
        decoded = shown.replace("&lt;", "<").replace("&#60;", "<").replace("&gt;", ">").replace("\\", "")
        assert not list(exposure.mentions(shown, [], link_names=True))
        assert not list(exposure.mentions(decoded, [], link_names=False))
        assert not list(exposure.images([{"type": "markdown", "text": shown}]))
        assert "<img " not in shown
        assert "Zq7" not in shown


@given(answers)
@settings(max_examples=300, deadline=None)
def test_what_was_shown_is_never_taken_back_so_a_stream_can_go_on(answer):
    for earlier, later in pairwise(stages(answer)):
        assert later.startswith(earlier)


def test_ordinary_text_is_left_alone():
    text = "IC < 0.05 && rank != 1! Mail a@b.com, see [docs](https://a.invalid/?a=1&b=2), `List<int>`, sk-learn."
    assert defuse(text, REDACTOR, is_whole=True) == text
    assert defuse(text, REDACTOR, is_whole=False) == text
