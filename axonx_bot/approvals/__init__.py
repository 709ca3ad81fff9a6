"""The gate. The model proposes, a person decides, and code sends the stored arguments at most once."""

from axonx_bot.approvals.decisions import Click, Decisions
from axonx_bot.approvals.executor import Executor
from axonx_bot.approvals.held import HeldCalls
from axonx_bot.approvals.ledger import Ledger, describe
from axonx_bot.approvals.planner import Planner
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.private import PrivatePaths
from axonx_bot.approvals.proposing import Proposer
from axonx_bot.approvals.states import Refusal

__all__ = [
    "Click",
    "Decisions",
    "Executor",
    "HeldCalls",
    "Ledger",
    "Planner",
    "Policy",
    "PrivatePaths",
    "Proposer",
    "Refusal",
    "describe",
]
