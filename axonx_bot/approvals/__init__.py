"""What people decide: who may ask, whose approval counts, and every change to a request."""

from axonx_bot.approvals.access import Access, LookupFailed
from axonx_bot.approvals.decisions import Click, Decisions
from axonx_bot.approvals.describing import describe
from axonx_bot.approvals.ledger import Ledger
from axonx_bot.approvals.policy import Policy
from axonx_bot.approvals.requesting import RequestMaker

__all__ = ["Access", "Click", "Decisions", "Ledger", "LookupFailed", "Policy", "RequestMaker", "describe"]
