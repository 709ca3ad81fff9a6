"""`doctor --channel`: tries in one thread what the bot relies on in Slack, with the bot's own code."""

from axonx_bot.slack.trial.checks import try_channel

__all__ = ["try_channel"]
