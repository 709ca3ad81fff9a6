"""Follows Task runs to their end, and reads their results."""

from axonx_bot.tasks.follower import Follower
from axonx_bot.tasks.results import Results

__all__ = ["Follower", "Results"]
