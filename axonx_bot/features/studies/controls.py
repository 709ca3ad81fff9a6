"""Lets people keep an eye on a study: Stop, its entry on Home, and a word when it has long been held up."""

from collections.abc import Iterator
from typing import ClassVar

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block
from axonx_bot.blockkit.interactions import Press
from axonx_bot.features import Context
from axonx_bot.features.studies.cards import progress
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.kind import STOP, can_be_stopped
from axonx_bot.features.studies.store import Studies, StudyState, Trials
from axonx_bot.ops.waits import Wait
from axonx_bot.slack.home import HomeSection
from axonx_bot.store.requests import Request


class StopButton:
    def __init__(self, context: Context) -> None:
        self._context, self._decisions = context, context.gate.decisions

    async def press(self, press: Press) -> None:
        async with self._decisions.clicked(press, admits_requester=True) as seen:
            await self._decisions.check_involved(seen, press.user, "click.not_stopper")
            study = Approved(self._context, seen.id) if Studies(self._context.store).find(seen.id) else None
            if not (study and can_be_stopped(study) and study.cut_short(user=press.user)):
                raise self._context.words.refusal("study.too_late")


class RunningStudies(HomeSection):
    """Lists the studies that a person asked for or approved, until they end."""

    title = "study.home"

    def __init__(self, context: Context) -> None:
        self._context, self._store, self._cards = context, context.store, context.gate.cards

    def version(self) -> object:
        return Studies(self._store).unfinished(), Trials(self._store).last_id()

    def requests(self, user: str) -> list[Request]:
        requests = filter(None, map(self._store.requests.readable, Studies(self._store).unfinished_ids()))
        return [request for request in requests if user in (*request.requesters, *request.votes)]

    def entry(self, request: Request) -> list[Block]:
        stop = blocks.button(STOP, self._cards.button_value(request, is_away=True), self._context.words)
        buttons = [stop] if can_be_stopped(Approved(self._context, request.id)) else []
        return [blocks.markup(self.line(request)), *blocks.actions(buttons)]

    def line(self, request: Request) -> str:
        return f"{self._cards.row(request)}\n{progress(Approved(self._context, request.id), self._context.words)}"


class StudyWaits:
    name: ClassVar[str] = "study"

    def __init__(self, context: Context) -> None:
        self._store, self._words = context.store, context.words

    def waits(self) -> Iterator[Wait]:
        for study in Studies(self._store).unfinished():
            if study.trouble and (request := self._store.requests.readable(study.id)):
                text = self._words("study.held_up", number=study.id)
                yield Wait(str(study.id), request.thread_id, request.requesters[0], text, study.trouble)

    def ending(self, key: str) -> str:
        """A study that has ended says so itself."""
        study = Studies(self._store).get(int(key))
        return "" if study.state is StudyState.ENDED or study.ending else self._words("study.goes_on", number=key)
