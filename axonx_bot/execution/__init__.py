"""What code executes: the steps of approved requests, each at most once."""

from axonx_bot.execution.executor import Executor
from axonx_bot.execution.held import HeldCalls

__all__ = ["Executor", "HeldCalls"]
