"""The cards' buttons. Cards stay in Slack across releases, so these IDs and values never change."""

import json
from hashlib import sha256

from axonx_bot.slack.output.blocks import Block, plain_text
from axonx_bot.store.proposals import Proposal
from axonx_bot.wording import Words

APPROVE = "approve"
REJECT = "reject"
EDIT = "edit"
REASON = "reason"
DETAILS = "details"
LOG = "log"
CANCEL = "cancel"
AGAIN = "again"
_STYLES = {APPROVE: {"style": "primary"}, REJECT: {"style": "danger"}}


def value_of(proposal: Proposal) -> str:
    """The number, the revision, and a digest of what the card shows. A Task's buttons carry its run's number."""
    plan = proposal.plan
    digest = sha256(json.dumps([plan.job, plan.target, plan.arguments], sort_keys=True).encode()).hexdigest()
    return f"{proposal.id}:{proposal.revision}:{digest[:16]}"


def button(action: str, value: str, words: Words) -> Block:
    text = plain_text(words(f"button.{action}"), 75)
    return {"type": "button", "action_id": action, "value": value, "text": text, **_STYLES.get(action, {})}
