"""Takes each study a step further: its steps, the search, the one opening, and the ending. The rows say which."""

import asyncio
import time

from axonx_bot.actions.action import Source
from axonx_bot.features import Context
from axonx_bot.features.studies.endings import Endings
from axonx_bot.features.studies.grant import Approved, Batch, Opening, Steps
from axonx_bot.features.studies.requests import StudyMaker
from axonx_bot.features.studies.scoring import failure_of, leave_unfinished, score_ended
from axonx_bot.features.studies.search import Search
from axonx_bot.features.studies.sources import read_data
from axonx_bot.features.studies.store import Ending, Studies, StudyState
from axonx_bot.gate.access import LookupFailed
from axonx_bot.service import ErrorAnswer, RunRef, ServiceError, Status
from axonx_bot.store.faults import CannotWrite
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten
from axonx_bot.support.workers import Backoff, Lanes

REST_SECONDS = 0.1
LOOK_SECONDS = 1.0
"""A study is looked at after each commit, and otherwise this often."""


class Runner:
    def __init__(self, context: Context, endings: Endings) -> None:
        self._context, self._store, self._words, self._endings = context, context.store, context.words, endings
        self._studies, self._search, self._maker = Studies(context.store), Search(context), StudyMaker(context)
        self._committed, self._seen_at = self._store.listen(), dict[int, float]()
        self.lanes = Lanes(self._due, self._work, self._store.listen())

    def _due(self) -> list[int]:
        if self._committed.is_set():
            self._committed.clear()
            self._seen_at.clear()
        now = time.monotonic()
        return [id for id in self._studies.unfinished_ids() if now >= self._seen_at.get(id, 0) + LOOK_SECONDS]

    async def _work(self, id: int) -> None:
        self._seen_at[id] = time.monotonic()
        try:
            before = (study := Approved(self._context, id)).row
            await self._advance(study)
        except Exception as error:
            self._seen_at.pop(id, None)  # It stays due, so that Lanes can lengthen its pauses.
            if not isinstance(error, Backoff | CannotWrite):
                Approved(self._context, id).note_trouble(self._words("study.own_fault"))
            raise
        if study.row == before:
            await asyncio.sleep(REST_SECONDS)

    async def _advance(self, study: Approved) -> None:
        row = study.row
        if row.is_cut_short:
            return await self._endings.without_verdict(study)
        try:
            if row.state is StudyState.PREPARING:
                await self._prepare(study)
            elif row.state is StudyState.SEARCHING:
                await self._go_on(study)
            elif row.state is StudyState.CLOSING:
                await self._open(study)
            elif (holdout := study.holdout) and holdout.is_all_over:
                await self._endings.with_verdict(study, holdout)
        except (Refusal, ErrorAnswer) as error:
            study.cut_short(reason=shorten(self._context.redactor.output(str(error)), 2000))
        except (ServiceError, LookupFailed) as error:
            key = "run.no_group" if isinstance(error, LookupFailed) else "study.axonx_down"
            study.note_trouble(self._words(key, error=error))
            raise Backoff from error
        return None

    async def _prepare(self, study: Approved) -> None:
        self._maker.check_on()
        if study.is_late:
            raise self._words.refusal("study.late_steps")
        if not await self._have_steps_run(study):
            return
        trial = study.template.action
        sources = [await self._ended(study, source) for source in trial.sources]
        if not all(sources):
            return
        definition = await self._context.service.definition(trial.arguments["task"], trial.target)
        description = shorten(self._context.redactor.output(definition.description), 1000)
        data = await read_data(self._context, list(filter(None, sources)), study.terms.holdout_from, description)
        self._maker.check_period(study.terms, data.first_day, data.last_day)
        with self._store.write():
            if self._studies.begin_search(study.id, data):
                study.note_trouble("")
                study.redraw(urgent=False)

    async def _have_steps_run(self, study: Approved) -> bool:
        if not study.terms.steps:
            return True
        if (id := study.row.steps_request) is None:
            await (steps := Steps(study)).check()
            self._spend(study, steps)
            return False
        request = self._store.requests.get(id)
        for step in request.steps:
            if request.is_over(step) and not request.has_succeeded(step):
                error = failure_of(request, step, self._words)
                raise self._words.refusal("study.step_failed", name=step.name, error=error)
        return request.is_all_over

    async def _ended(self, study: Approved, source: Source) -> Status | None:
        """Gives the run that the card meant by this source, or None until that has succeeded."""
        run_id, failed = source.run_id, self._words.refusal("recheck.source_failed", task_id=source.task_id)
        if not run_id:
            request = self._store.requests.get(source.request_id or study.row.steps_request or 0)
            step = next((one for one in request.steps if one.action.task_id == source.task_id), None)
            if step and not request.is_over(step):
                return None
            if not (step and step.id in request.runs):
                raise failed
            run_id = request.runs[step.id].run_id
        status = await self._context.service.status_of(RunRef(study.template.action.target, source.task_id, run_id))
        if status is None:
            raise self._words.refusal("recheck.source_replaced", task_id=source.task_id)
        if not status.is_active and status.state != "succeeded":
            raise failed
        return None if status.is_active else status

    async def _go_on(self, study: Approved) -> None:
        self._maker.check_on()
        if study.is_late:
            study.end_search(Ending.DEADLINE)
        elif await score_ended(study):
            await self._context.gate.grants.check_owner(Batch(study, []))
            await self._search.go_on(study)

    async def _open(self, study: Approved) -> None:
        """Trials that were asked for before the search ended still count, until the deadline."""
        if not await score_ended(study):
            if not study.is_late or study.row.is_cut_short:
                return None
            leave_unfinished(study)
        if not (chosen := study.candidate):
            return await self._endings.without_verdict(study)
        self._maker.check_on()
        await (opening := Opening(study, chosen)).check()
        return self._spend(study, opening)

    def _spend(self, study: Approved, part: Steps | Opening) -> None:
        """A click that has yet to be handled may be a Stop."""
        if not self._store.must_wait(study.id):
            part.spend()
            study.note_trouble("")
