"""Starts a thread for a command's card. It is posted at once, so that the person hears if Slack refuses it."""

from axonx_bot.slack.api import SlackErrorAnswer
from axonx_bot.slack.output.blocks import code, mention
from axonx_bot.slack.output.poster import Poster
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


class SlackThreadStarter:
    def __init__(self, poster: Poster, words: Words) -> None:
        self._poster, self._words = poster, words

    async def start_thread(self, channel: str, user: str, verb: str, subject: str) -> tuple[str, str] | Refusal:
        key = "command.used" if verb in ("report", "compare") else "command.asked"  # those two need no approval
        line = self._words(key, user=mention(user), job=code(verb), task=code(subject))
        try:
            return await self._poster.post_at_top(channel, "command", line, [])
        except SlackErrorAnswer as error:
            return Refusal(self._words("command.cannot_post", error=error))
