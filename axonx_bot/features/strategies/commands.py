"""Runs the slash command's verbs for strategies, and their two buttons."""

import re

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block, code, mention
from axonx_bot.blockkit.interactions import Command, Outcome, Press
from axonx_bot.features import Context
from axonx_bot.features.results.posting import post_report
from axonx_bot.features.strategies.listing import StrategyList, announce
from axonx_bot.features.strategies.memo import Memos
from axonx_bot.features.strategies.proposals import Proposal
from axonx_bot.features.strategies.reproduction import Reproductions
from axonx_bot.features.strategies.saving import SHARE, Consent, Saver
from axonx_bot.features.strategies.store import Strategies, Strategy
from axonx_bot.features.strategies.subjects import Subjects
from axonx_bot.features.strategies.tracking import Tracker
from axonx_bot.service import read_patiently
from axonx_bot.store.threads import Thread


class Commands:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words
        self._saver, self._list = Saver(context), StrategyList(context)

    async def save(self, command: Command) -> list[Block]:
        (name, typed), top_n = command.words, command.options.get("top_n")
        if command.options.keys() - {"top_n"}:
            raise self._words.refusal("noreport.options", options="top_n, target")
        if top_n is not None and not re.fullmatch(r"\d{1,6}", top_n):
            raise self._words.refusal("noreport.top_n")
        saved = await self._saver.save(name, typed, command.machine, int(top_n) if top_n else None, command.user)
        if isinstance(saved, Consent):
            button = blocks.button(SHARE, saved.button_value, self._words)
            return [blocks.markup(saved.warning), *blocks.actions([button])]
        return self._saved(saved)

    async def share(self, press: Press) -> Outcome:
        """Whoever presses it becomes the owner, and must be able to see where the run came from."""
        await self._context.gate.access.check(press.user, press.channel, self._words)
        number, top_n, name = press.value.split(":")
        saved = await self._saver.save(name, f"R{number}", None, int(top_n), press.user, has_consent=True)
        assert isinstance(saved, Strategy)
        thread = self._store.threads.at(press.channel, press.thread_ts or "")
        if press.is_in_private_message or not thread:
            return self._saved(saved)
        with self._store.write():
            if announce(self._context, thread.id, saved):
                self._store.inbox.add_news(thread.id, press.user, f"R{number} is now saved as {saved.name}.")
        return None

    async def look_up(self, command: Command) -> list[Block]:
        typed = "".join(command.words)
        strategy = Subjects(self._context).saved(typed)
        return self._list.draw_one(strategy) if strategy else self._list.draw_all(typed)

    async def remove(self, press: Press) -> list[Block]:
        await self._context.gate.access.check(press.user, press.channel, self._words)
        if not (strategy := Strategies(self._store).find(int(press.value))):
            raise self._words.refusal("strategy.gone")
        await self._saver.remove(strategy, press.user)
        return [blocks.markup(self._words("strategy.removed", name=strategy.name))]

    async def reproduce(self, command: Command) -> Outcome:
        return await self._ask(command, await Reproductions(self._context).proposal(command.words[0], command.machine))

    async def track(self, command: Command) -> Outcome:
        """Any words after the name are the condition."""
        name, *condition = command.words
        options = {"notify_if": " ".join(condition), **command.options}
        return await self._ask(
            command, await Tracker(self._context).proposal(name, command.machine, options, command.user)
        )

    async def memo(self, command: Command) -> None:
        [typed], user, memos = command.words, command.user, Memos(self._context)
        report = await read_patiently(lambda: memos.write(typed, command.machine, user, command.channel))

        def fill(thread: Thread) -> None:
            post_report(self._store, thread.id, "command", report)
            self._store.inbox.add_news(thread.id, user, "This memo was posted above.", quoted=report.figures)

        line = self._words("command.used", user=mention(user), job=code(command.verb), task=code(typed))
        await self._context.threads.open(command.channel, user, line, fill)

    async def _ask(self, command: Command, proposal: Proposal) -> Outcome:
        name = proposal.subject.name
        await self._context.threads.ask(command.channel, command.user, command.verb, name, proposal.prepare)
        return [blocks.plain(proposal.note)] if proposal.note else None

    def _saved(self, strategy: Strategy) -> list[Block]:
        return [blocks.markup(self._words("strategy.saved", name=strategy.name)), *self._list.draw_one(strategy)[:-1]]
