"""What AxonX does with a Task: following runs to their end, their logs, and what people ask about them."""

from axonx_bot.runs.follower import Follower
from axonx_bot.runs.queries import TaskQueries
from axonx_bot.runs.run_buttons import RunButtons, RunClick
from axonx_bot.runs.task_log import TaskLogs

__all__ = ["Follower", "RunButtons", "RunClick", "TaskLogs", "TaskQueries"]
