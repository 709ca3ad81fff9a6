"""What code executes: the steps of approved requests, each at most once."""

from axonx_bot.execution.executor import Executor
from axonx_bot.execution.held import HeldCalls
from axonx_bot.execution.obsolete import ObsoleteRequests

__all__ = ["Executor", "HeldCalls", "ObsoleteRequests"]
