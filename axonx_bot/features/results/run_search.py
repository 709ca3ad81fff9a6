"""Finds ended runs in the index and active ones in AxonX, and says who started each and where, if that may be known.

A Task itself is open to all who use the bot. Who asked for it, and in which thread, is private to that thread's
channel. So where that channel cannot be shown, the search goes on as if the bot had no record of the run.
"""

import asyncio
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from axonx_bot.actions import Action
from axonx_bot.actions.patterns import normalised
from axonx_bot.actions.submit import source_ids
from axonx_bot.features import Context
from axonx_bot.features.results.index_search import IndexSearch, Start
from axonx_bot.features.results.result_order import ResultOrder, ResultSorter
from axonx_bot.runs.index import CATCH_UP_SECONDS
from axonx_bot.runs.runs import Runs
from axonx_bot.runs.watcher import ENDED_STATES
from axonx_bot.service import RunRef, ServiceError, Status, machine_name
from axonx_bot.service.run_ref import is_short_name
from axonx_bot.store.runs import Run
from axonx_bot.support.text import fold

MAX_GONE = 500
"""The bot looks through this many of its latest runs for those that AxonX no longer lists."""
MOST_ASKED = 20
MOST_COMPARED = 2000


@dataclass(frozen=True)
class Search:
    who: str = ""
    task: str = ""
    state: str = ""
    start: datetime | None = None
    end: datetime | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    sort: str = ""
    plan: str = ""

    @property
    def period(self) -> tuple[float, float]:
        return self.start.timestamp() if self.start else -math.inf, self.end.timestamp() if self.end else math.inf


@dataclass(frozen=True)
class Match:
    run: RunRef
    state: str
    at: float
    records: tuple[Run, ...]
    """There is one for each thread that followed the run, or its composite. The thread that started it comes first."""
    action: Action | None = None
    """This is what was submitted, for a run that AxonX does not list."""
    figure: float | None = None

    @property
    def requester(self) -> str:
        return next((run.requester for run in self.records if run.step_id), "")


@dataclass(frozen=True)
class Matches:
    page: list[Match]
    total: int
    silent: list[str]
    behind: dict[str, str]
    """For each machine whose runs the index may not all have, this says which could be missing."""
    order: ResultOrder | None
    other_people: list[str]
    """If `who` matched nothing, these are the people who did start such runs."""
    similar_ids: list[str]
    """If no Task's ID holds `task`, these are the IDs whose names come nearest."""


class _Hit(NamedTuple):
    """A search can find tens of thousands of runs, so only those on the page become a Match."""

    at: float
    row: int
    run_id: str
    unindexed: Match | None = None


@dataclass(frozen=True)
class _Reader:
    user: str
    channel: str


class RunSearch:
    def __init__(self, context: Context) -> None:
        self._store, self._service, self._link = context.store, context.service, context.slack.link
        self._visibility, self._directory = context.slack.visibility, context.slack.directory
        self._index, self._indexed, self._sorter = context.index, IndexSearch(context.store), ResultSorter(context)
        self._redactor = context.redactor

    async def find(self, search: Search, user: str, here: str, page: slice) -> Matches:
        reader, recent = _Reader(user, here), self._store.runs.named_or_latest([], MAX_GONE)
        answers = await self._service.on_every_machine(partial(self._index.active, with_inputs=bool(search.inputs)))
        heard = {target: answer for target, answer in answers.items() if not isinstance(answer, ServiceError)}
        if not heard and isinstance(error := answers[""], ServiceError):
            raise error
        silent = [machine_name(target) for target in answers if target not in heard]
        active = [status for answer in heard.values() for status in answer]
        lacks = await asyncio.gather(*(self._catch_up(target, recent, active) for target in heard))
        behind = {machine_name(target): lack for target, lack in zip(heard, lacks, strict=True) if lack}
        active = [status for status in active if not self._indexed.is_listed(status.ref)]
        parents = self._indexed.parents() | {status.run_id: status.parent_run_id for status in active}
        hits, others = await self._hits(search, reader, active, recent, parents), list[str]()
        if search.who:
            hits, others = await self._started_by(search.who, hits, reader, parents)
        hits.sort(key=lambda hit: hit[:3], reverse=True)
        order = await self._sorter.order([hit.row for hit in hits], search.sort, silent) if search.sort else None
        if order:
            places = {row: place for place, row in enumerate(order.values)}
            hits.sort(key=lambda hit: places.get(hit.row, len(places)))
        matches = [await self._match(hit, order, reader, parents) for hit in hits[page]]
        similar = [] if hits else await self._similar_ids(search.task, active)
        return Matches(matches, len(hits), silent, behind, order, others, similar)

    def link(self, run: Run) -> str:
        """Links to the run's card."""
        return self._link(self._store.threads.get(run.thread_id), self._store.outbox.card_ts(run.thread_id, *run.card))

    async def _catch_up(self, target: str, recent: Sequence[Run], active: Sequence[Status]) -> str:
        """Brings in what is cheap, and says what the index may still lack. A large index is left to the watcher."""
        rows = self._store.ended_runs
        with suppress(ServiceError, TimeoutError):
            async with asyncio.timeout(CATCH_UP_SECONDS):
                if self._index.is_small:
                    for state in ENDED_STATES:
                        await self._index.read_listing(target, state)
                    await self._index.complete(target)
                    return ""
                ended = {run.ref: None for run in recent if run.target == target and not rows.of(run.ref)}
                running = {status.ref for status in active}
                for run in [run for run in ended if run not in running][-MOST_ASKED:]:
                    if (status := await self._service.status_of(run)) and not status.is_active:
                        await self._index.add(status)
        ages = [self._index.listing_age(target, state) for state in ENDED_STATES]
        if None in ages:
            return "Its ended runs are still being listed, so many may be missing."
        if unread := rows.count_untraced(target, rows.last_id()):
            return f"The inputs of {unread} runs are still being read, so `inputs` can miss them."
        age = max(filter(None, ages))
        return f"A very short run started elsewhere, or a deletion, in the last {age:.0f} s may not show yet."

    async def _hits(
        self,
        search: Search,
        reader: _Reader,
        active: Sequence[Status],
        recent: Sequence[Run],
        parents: Mapping[str, str],
    ) -> list[_Hit]:
        named, (start, end) = await self._named_runs(search.task, reader, parents), search.period
        inputs = {name: self._as_indexed(name, value) for name, value in search.inputs.items()}
        having = {name: self._indexed.with_input(name, value) for name, value in inputs.items()}
        rows = self._indexed.listed(search.task, named, search.state, start, end)
        wanted = set.intersection(*having.values()) if having else None
        hits = [_Hit(*row) for row in rows if wanted is None or row[1] in wanted]

        def had(name: str, target: str, given: Mapping[str, Any]) -> bool:
            if name in given and normalised(self._as_indexed(name, given[name])) == normalised(inputs[name]):
                return True
            sources = (self._store.ended_runs.holder(target, task_id) for task_id in source_ids(given))
            return any(source and source.id in having[name] for source in sources)

        for match, given in await self._unindexed(active, recent, reader):
            is_named = fold(search.task) in fold(match.run.task_id) or match.run.run_id in named
            fits = is_named and search.state in ("", match.state) and start <= match.at < end
            if fits and all(had(name, match.run.target, given) for name in inputs):
                hits.append(_Hit(match.at, 0, match.run.run_id, match))
        if search.plan:
            planned = await self._named_runs(search.plan, reader, parents)
            hits = [hit for hit in hits if hit.run_id in planned]
        return hits

    async def _unindexed(
        self, active: Sequence[Status], recent: Sequence[Run], reader: _Reader
    ) -> list[tuple[Match, Mapping[str, Any]]]:
        """Gives the active runs, and the bot's own that AxonX no longer lists, each with its inputs."""
        found: list[tuple[Match, Mapping[str, Any]]] = [
            (Match(run.ref, run.state, run.created_at.timestamp() if run.created_at else 0.0, ()), run.input_params)
            for run in active
        ]
        running = {status.ref for status in active}
        gone = [run for run in recent if run.ref not in running and not self._indexed.is_listed(run.ref)]
        for run in await self._shown(gone, reader):
            if run.step_id:
                step = self._store.steps.get(run.step_id)
                found.append((Match(run.ref, run.state, step.changed_at, (), step.action), step.action.meaning))
        return found

    def _as_indexed(self, name: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if name == "source_tasks" and is_short_name(value) and (run := self._store.run_names.run(value)):
            return run.task_id
        return self._redactor.output(value)

    async def _named_runs(self, text: str, reader: _Reader, parents: Mapping[str, str]) -> set[str]:
        """Gives the IDs of the runs that have the text as their short name, or in the title of their plan."""
        planned = await self._requesters(self._indexed.starts_of_plans(text), reader) if text else {}
        children = {run_id for run_id in parents if planned and not planned.keys().isdisjoint(_line(run_id, parents))}
        run = self._store.run_names.run(text) if is_short_name(text) else None
        return {*planned, *children, *([run.run_id] if run else [])}

    async def _started_by(
        self, who: str, hits: list[_Hit], reader: _Reader, parents: Mapping[str, str]
    ) -> tuple[list[_Hit], list[str]]:
        """Gives that person's runs, and if there are none, the names of those who did start such runs."""
        known = await self._requesters(self._indexed.starts(), reader)
        starters = [next(filter(None, map(known.get, _line(hit.run_id, parents))), "") for hit in hits]
        people = await self._named(who, reader.user, set(starters))
        if theirs := [hit for hit, starter in zip(hits, starters, strict=True) if starter in people]:
            return theirs, []
        return [], sorted(await asyncio.gather(*map(self._directory.name, set(starters) - {""})))

    async def _match(self, hit: _Hit, order: ResultOrder | None, reader: _Reader, parents: Mapping[str, str]) -> Match:
        followed = self._store.runs.named_or_latest(_line(hit.run_id, parents), 0)
        records = tuple(sorted(await self._shown(followed, reader), key=lambda run: not run.step_id))
        if match := hit.unindexed:
            return Match(match.run, match.state, hit.at, records, match.action)
        row = self._store.ended_runs.get(hit.row)
        return Match(row.ref, row.state, hit.at, records, figure=order.values.get(hit.row) if order else None)

    async def _similar_ids(self, text: str, active: Sequence[Status]) -> list[str]:
        if self._indexed.has_id_with(text):
            return []
        runs = [*(status.ref for status in active), *self._indexed.latest(MOST_COMPARED)]
        return await asyncio.to_thread(Runs.similar_ids, text, runs)

    async def _requesters(self, starts: Sequence[Start], reader: _Reader) -> dict[str, str]:
        """Gives the requester for each run ID, except in a thread that may not be shown here."""
        shown = await self._visibility.fit_to_show({start.channel for start in starts}, reader.user, reader.channel)
        return {start.run_id: start.requester for start in starts if start.channel in shown}

    async def _shown(self, records: Sequence[Run], reader: _Reader) -> list[Run]:
        """Removes every record of a thread that may not be shown here."""
        threads = map(self._store.threads.get, {run.thread_id for run in records})
        channels = {thread.id: thread.channel for thread in threads if not thread.deleted}
        shown = await self._visibility.fit_to_show(channels.values(), reader.user, reader.channel)
        return [run for run in records if channels.get(run.thread_id) in shown]

    async def _named(self, who: str, asker: str, people: set[str]) -> set[str]:
        """Finds people by ID, by whole name, or by one word of a name."""
        wanted, users = fold(who).strip("<@>"), sorted(people - {""})
        if wanted == "me":
            return {asker}
        names = map(fold, await asyncio.gather(*map(self._directory.name, users)))
        return {
            user
            for user, name in zip(users, names, strict=True)
            if wanted in (fold(user), name, *name.replace(".", " ").split())
        }


def _line(run_id: str, parents: Mapping[str, str]) -> list[str]:
    """Gives the run's ID, and then those of the composites above it."""
    line = [run_id]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return line
