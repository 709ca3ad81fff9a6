"""Finds each run that has ended, on every machine and whoever started it, for the index and for subscribers.

AxonX cannot list what has changed. So the few active runs are polled often, and one that leaves them is asked for by
name. The long lists of ended runs catch deletions and what was too short to be seen active, and are read the less often
the longer they are. Where that is seldom, the bare list of IDs shows subscribers the short runs sooner.
"""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from axonx_bot.runs.index import RunIndex
from axonx_bot.service import ErrorAnswer, NoAnswer, RunRef, Service, ServiceError, Status, TooLarge, machine_name
from axonx_bot.service.client import LISTING_SECONDS, Unreadable
from axonx_bot.store import Store
from axonx_bot.support.workers import LONGEST_REST, Failures, Lanes, RetryAfter

log = logging.getLogger(__name__)

ENDED_STATES = ("failed", "cancelled", "succeeded")
POLL_SECONDS = 1.0
SILENT_SECONDS = 5.0
UNHURRIED = 10
"""With no subscriber, a list of ended runs is read at most once in this many polls."""
LISTED_A_SECOND = 100
"""A list of 10,000 runs is read every 100 s."""
IDS_A_SECOND = 1000
"""The IDs of 10,000 runs are read every 10 s. AxonX answers nothing else while it lists them."""
SORTED_A_SECOND = 5000
"""AxonX sorts all its runs for any list of ended ones, so each 5,000 add a second between two readings."""
SCANNED_A_SECOND = 100_000
"""AxonX goes through all its runs even to list the active ones, so each 100,000 add a second between two polls."""
MOST_NEW = 200
CLOCK_SKEW = 86400.0


class Subscriber(Protocol):
    def is_wanted(self) -> bool:
        """This is asked several times a second. What ends while nobody wants it is never passed on."""

    def on_ended(self, status: Status) -> None:
        """This is called once, in the durable transaction that marks the run as seen, and again later if it raises.

        The status may lack inputs, outputs and steps. A composite's child has a `parent_run_id`.
        """


@dataclass
class _Machine:
    active: set[RunRef] = field(default_factory=set)
    listed: dict[str, tuple[float, int]] = field(default_factory=dict)
    """For each state, this says when its list was last read, and how long it was."""
    ended: list[Status] = field(default_factory=list)
    """These runs were seen to end, and wait to be indexed."""
    newest_id: str = ""
    ids_read_at: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        return sum(length for _, length in self.listed.values())


@dataclass(frozen=True)
class _Indexing:
    """Reading the details of a long history takes a while, so it has a lane of its own and delays no ending."""

    target: str


class Watcher:
    def __init__(self, store: Store, service: Service, index: RunIndex, subscribers: Sequence[Subscriber]) -> None:
        self._store, self._service, self._index, self._subscribers = store, service, index, subscribers
        self._machines = {"": _Machine()}
        self._silences = Failures("Watching for endings", with_trace=False)
        self.lanes = Lanes(self._due, self._work, asyncio.Event())

    def _is_wanted(self) -> bool:
        return any(subscriber.is_wanted() for subscriber in self._subscribers)

    def _due(self) -> list[str | _Indexing | None]:
        """Each machine has a lane. So has, under None, the look for machines, which can wait on one that hangs."""
        if not self._is_wanted():
            self._announce_only([])
        unindexed = [
            _Indexing(target)
            for target, machine in self._machines.items()
            if len(machine.listed) == len(ENDED_STATES)  # Two long listings at once could overwhelm AxonX.
            and (machine.ended or self._store.ended_runs.count_untraced(target, 1))
        ]
        return [None, *self._machines, *unindexed]

    def _announce_only(self, targets: Sequence[str]) -> None:
        """A machine whose endings are wanted again later starts afresh, so what ended in between is history."""
        for target in set(self._store.seen_runs.watched_targets()) - set(targets):
            self._store.seen_runs.stop_watching(target)

    async def _work(self, lane: str | _Indexing | None) -> None:
        target = lane.target if isinstance(lane, _Indexing) else lane
        name = "the list of machines" if target is None else machine_name(target)
        began = time.monotonic()
        try:
            if target is None:
                targets = await self._service.targets()
                self._machines = {target: self._machines.get(target) or _Machine() for target in targets}
                self._announce_only(targets)
                self._store.silent_machines.keep_only(targets)
            elif machine := self._machines.get(target):
                await (self._fill_index if isinstance(lane, _Indexing) else self._look)(target, machine)
        except (ErrorAnswer, TooLarge, Unreadable):
            raise  # Waiting will not mend these, so they go to /readyz.
        except ServiceError as error:
            self._silences.note(name, error)
            if isinstance(lane, str):
                self._store.silent_machines.note(lane, str(error))
            # AxonX goes on with a listing that timed out, so asking again at once would pile up its work.
            raise RetryAfter(min(max(SILENT_SECONDS, time.monotonic() - began), LONGEST_REST)) from error
        self._silences.forget(name)
        if isinstance(lane, str):
            self._store.silent_machines.forget(lane)
        if not isinstance(lane, _Indexing):
            await asyncio.sleep(POLL_SECONDS)

    async def _fill_index(self, target: str, machine: _Machine) -> None:
        while machine.ended:
            await self._index.add(machine.ended.pop(0))  # If this fails, the next listing has the run.
        await self._index.complete(target)

    async def _look(self, target: str, machine: _Machine) -> None:
        active = {run.ref for run in await self._index.active(target)}
        machine.active |= active
        since = self._store.seen_runs.watched_since(target)
        if since is None and self._is_wanted():
            machine.active = active  # What ended before anyone wanted it is history, even if it was seen running.
            await self._skip_history(target, machine)
            return
        for ref in machine.active - active:
            try:
                run = await self._service.status_of(ref)
            except NoAnswer:  # One run's status can fail every time, so the lists are read in its place.
                run, machine.listed = None, {}
            if run and run.state in ENDED_STATES:
                machine.ended.append(run)
                await self._pass_on([run], since)
            if not (run and run.is_active):
                machine.active.remove(ref)
        for state in ENDED_STATES:
            if state not in machine.listed or time.monotonic() >= _next_listing(machine, state, since):
                await self._pass_on(await self._list(target, machine, state, since), since)
        are_ids_due = time.monotonic() >= machine.ids_read_at + POLL_SECONDS + machine.size / IDS_A_SECOND
        if are_ids_due and since is not None and not self._index.is_small:
            await self._pass_on(await self._short_runs(target, machine), since)
        await asyncio.sleep(len(active) / LISTED_A_SECOND + machine.size / SCANNED_A_SECOND)

    async def _short_runs(self, target: str, machine: _Machine) -> list[Status]:
        """Gives the ended runs among the newest IDs that the index lacks, or that have moved to the front."""
        machine.ids_read_at = time.monotonic()
        ids = (await self._service.task_ids(target, LISTING_SECONDS))[:MOST_NEW]
        front = ids[: ids.index(machine.newest_id)] if machine.newest_id in ids else []
        active, found = {run.task_id for run in machine.active}, []
        for task_id in ids:
            if task_id not in active and (task_id in front or not self._store.ended_runs.holder(target, task_id)):
                with suppress(NoAnswer):  # The long list will have it.
                    run = await self._service.status(task_id, target)
                    found += [run] if run and not run.is_active and not run.is_replica else []
        machine.newest_id = ids[0] if ids else ""
        machine.ended += found
        return found

    async def _list(self, target: str, machine: _Machine, state: str, since: float | None) -> list[Status]:
        """Reads a list of ended runs into the index, and gives those that subscribers have yet to hear of."""
        new: list[Status] = []

        def keep_unseen(runs: list[Status]) -> None:
            if since is not None:
                unseen = self._store.seen_runs.unseen([run.ref for run in runs])
                new.extend(run for run in runs if run.ref in unseen)

        length = await self._index.read_listing(target, state, on_batch=keep_unseen)
        machine.listed[state] = time.monotonic(), length
        return new

    async def _skip_history(self, target: str, machine: _Machine) -> None:
        def mark_seen(runs: list[Status]) -> None:
            self._store.seen_runs.mark_seen([run.ref for run in runs if run.ref not in machine.active])

        for state in ENDED_STATES:
            length = await self._index.read_listing(target, state, on_batch=mark_seen)
            machine.listed[state] = time.monotonic(), length
        self._store.seen_runs.start_watching(target)
        log.info("Watching %s for endings", machine_name(target))

    async def _pass_on(self, runs: Sequence[Status], since: float | None) -> None:
        """Tells subscribers in the order in which the runs ended. One that they fail on holds back no other."""
        if since is None:
            return
        for run in sorted(runs, key=_ended_at):
            # Old Tasks can turn up later, from a backup or from another machine.
            if run.finished_at is None or _ended_at(run) > min(since, self._store.now()) - CLOCK_SKEW:
                self._tell(run)
                await asyncio.sleep(0)

    def _tell(self, run: Status) -> None:
        try:
            with self._store.write(durable=True):
                if self._store.seen_runs.mark_seen([run.ref]):
                    for subscriber in self._subscribers:
                        if subscriber.is_wanted():
                            subscriber.on_ended(run)
        except RetryAfter:
            raise
        except Exception as error:
            self.lanes.failures.note(run.task_id, error)
        else:
            self.lanes.failures.forget(run.task_id)


def _ended_at(run: Status) -> float:
    return run.finished_at.timestamp() if run.finished_at else 0.0


def _next_listing(machine: _Machine, state: str, since: float | None) -> float:
    last_at, length = machine.listed[state]
    polls = UNHURRIED if since is None else 2
    return last_at + polls * POLL_SECONDS + length / LISTED_A_SECOND + machine.size / SORTED_A_SECOND
