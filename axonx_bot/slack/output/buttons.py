"""The cards' buttons. Cards stay in Slack across releases, so these IDs and values never change."""

from axonx_bot.slack.output.blocks import Block, plain_text
from axonx_bot.store.requests import Request
from axonx_bot.store.threads import Thread
from axonx_bot.wording import Words

APPROVE = "approve"
REJECT = "reject"
EDIT = "edit"
REASON = "reason"
DETAILS = "details"
LOG = "log"
CANCEL = "cancel"
AGAIN = "again"
CORRECT = "correct"
STOP = "stop"
CANCEL_RUNNING = "cancel_running"
REST = "rest"
PAUSE = "pause"
RESUME = "resume"
END = "end"
RENEW = "renew"
MORE = "more"
REOPEN = "reopen"
_STYLES = {APPROVE: {"style": "primary"}, REJECT: {"style": "danger"}}


def value_of(request: Request, away_from: Thread | None = None) -> str:
    """The number, the revision and a digest of what the card shows, and outside the card's thread that thread too.

    A Task's buttons carry its run's number.
    """
    return f"{request.button_value}:{away_from.channel}:{away_from.ts}" if away_from else request.button_value


def button(action: str, value: str, words: Words) -> Block:
    return labelled(words(f"button.{action}"), action, value)


def labelled(label: str, action: str, value: str) -> Block:
    text = plain_text(label, 75)
    return {"type": "button", "action_id": action, "value": value, "text": text, **_STYLES.get(action, {})}
