"""Plays a recording through the whole bot, in a scratch workspace."""

from axonx_bot.sandbox.replay.player import Outcome, replay

__all__ = ["Outcome", "replay"]
