"""What a step can do. Each kind of action is one file, which prepares, rechecks, sends and recovers it."""

from axonx_bot.actions.action import Accepted, Action, Outcome, Unknown
from axonx_bot.actions.cancel import Cancel
from axonx_bot.actions.job import CallJob
from axonx_bot.actions.preparing import Preparer
from axonx_bot.actions.private import PrivatePaths
from axonx_bot.actions.submit import Submit
from axonx_bot.actions.tool_call import ToolCall

type AnyAction = Submit | Cancel | CallJob | ToolCall

__all__ = [
    "Accepted",
    "Action",
    "AnyAction",
    "CallJob",
    "Cancel",
    "Outcome",
    "Preparer",
    "PrivatePaths",
    "Submit",
    "ToolCall",
    "Unknown",
]
