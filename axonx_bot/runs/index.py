"""Keeps the index of ended runs up to date. The watcher feeds it, and whoever needs it whole calls `catch_up`."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import aclosing, suppress
from itertools import groupby

from axonx_bot.runs.recipes import details_of, fingerprint
from axonx_bot.service import NoAnswer, RunRef, Service, ServiceError, Status, TooLarge, machine_name
from axonx_bot.service.client import LISTING_SECONDS, LOOK_SECONDS
from axonx_bot.store import Store
from axonx_bot.store.ended_runs import EndedRun
from axonx_bot.support.redaction import Redactor

CATCH_UP_SECONDS = 10.0
BY_NAME = 100
"""If this many runs lack their details, and a twentieth of all, one full listing is cheaper than asking for each."""
MOST_READS = 3
SMALL_INDEX = 1000


class RunIndex:
    """Display replicas are left out, since they only mirror another service's runs."""

    def __init__(self, store: Store, service: Service, redactor: Redactor) -> None:
        self._store, self._runs, self._service, self._redactor = store, store.ended_runs, service, redactor
        self._completing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._listed_at: dict[tuple[str, str], float] = {}
        self._failed_reads = Counter[RunRef]()

    @property
    def is_small(self) -> bool:
        """Says whether there are so few runs that listing them all is cheap."""
        return self._runs.last_id() <= SMALL_INDEX

    async def active(self, target: str, *, with_inputs: bool = False) -> list[Status]:
        """AxonX sorts all its runs to list summaries, but picks out the active ones first for a full listing."""
        if with_inputs:
            return await self._service.active(target, "full")
        if not self.is_small:
            with suppress(TooLarge):
                return await self._service.active(target, "full")
        return await self._service.active(target)

    async def catch_up(self, state: str, task_type: str) -> list[str]:
        """Brings in all such runs, and names the machines that were silent or too slow for that."""

        async def is_whole(target: str) -> bool:
            with suppress(ServiceError, TimeoutError):
                async with asyncio.timeout(CATCH_UP_SECONDS):
                    await self.read_listing(target, state, task_type)
                    await self.complete(target)
                    return True
            return False

        targets = await self._service.targets(math.inf)  # The watcher renews this list, which can take long.
        answers = await asyncio.gather(*map(is_whole, targets))
        return [machine_name(target) for target, answer in zip(targets, answers, strict=True) if not answer]

    def listing_age(self, target: str, state: str) -> float | None:
        """Gives the seconds since this list was last read whole, or None if it has not been since the bot started."""
        return time.monotonic() - self._listed_at[target, state] if (target, state) in self._listed_at else None

    async def read_listing(
        self, target: str, state: str, task_type: str = "", on_batch: Callable[[list[Status]], object] = len
    ) -> int:
        """Adds the runs that are new, marks those that have gone, and gives how many the machine has."""
        query = {"state": state, "task_type": task_type} if task_type else {"state": state}
        listed, began = set[int](), time.monotonic()
        last_id = self._runs.last_id()
        async with aclosing(self._service.listing(target, LISTING_SECONDS, **query)) as batches:
            async for batch in batches:
                runs = [run for run in batch if not run.is_replica]
                listed.update(self._runs.add(runs).values())
                on_batch(runs)
                await self._store.between_batches()
        self._runs.keep_listed(target, state, task_type, listed, last_id)
        if not task_type:
            self._listed_at[target, state] = began
        return len(listed)

    async def add(self, run: Status) -> None:
        """Takes the whole status of a run that has ended. Its sources are read now, before anyone replaces them."""
        [id] = self._runs.add([run]).values()
        if self._runs.get(id).strategy:
            return
        if not run.unread:
            self._runs.describe(id, details_of(run, self._redactor))
        row = self._runs.get(id)
        for task_id in row.sources:
            source = await self._status(RunRef(run.target, task_id))
            if not source or source.is_active:
                self._runs.mark_gone(run.target, task_id)
            elif source.finished_at and row.finished_at and source.finished_at.timestamp() < row.finished_at:
                await self.add(source)
            else:
                self._runs.add([source])
        self._trace(row)

    async def complete(self, target: str) -> None:
        """Reads the details of the runs that have only been listed, and traces them."""
        async with self._completing[target]:
            many = max(BY_NAME, self._runs.last_id() // 20)
            is_fresh = self._runs.count_untraced(target, many) == many and await self._read_details(target)
            while rows := self._runs.untraced(target, BY_NAME):
                for are_read, group in groupby(rows, lambda row: bool(is_fresh and row.recipe)):
                    if are_read:
                        with self._store.write():
                            for row in group:
                                self._trace(row)
                    else:
                        for row in group:
                            await self._ask_for(row)
                await self._store.between_batches()

    async def _ask_for(self, row: EndedRun) -> None:
        if (run := await self._status(row.ref)) and run.ref == row.ref:
            await self.add(run)
        else:
            self._trace(row)

    async def _status(self, run: RunRef) -> Status | None:
        """Gives up on a status that keeps failing while its machine answers, or it would hold back all later runs."""
        try:
            return await self._service.status(run.task_id, run.target) if run.is_whole else None
        except NoAnswer:
            await self._service.statuses(run.target, LOOK_SECONDS, state="queued")
            self._failed_reads[run] += 1
            if self._failed_reads[run] < MOST_READS:
                raise
            return None

    async def _read_details(self, target: str) -> bool:
        """Gives False if the listing is too slow, or one run spoils it, so that each must be asked for by name."""
        listed: set[int] = set()
        last_id = self._runs.last_id()
        try:
            async with aclosing(self._service.listing(target, detail="full")) as batches:
                async for batch in batches:
                    runs = [run for run in batch if not run.is_active and not run.is_replica]
                    with self._store.write():
                        ids = self._runs.add(runs)
                        for run in runs:
                            self._runs.describe(ids[run.ref], details_of(run, self._redactor))
                    listed.update(ids.values())
                    await self._store.between_batches()
        except NoAnswer:
            return False
        self._runs.keep_listed(target, "", "", listed, last_id)
        return True

    def _trace(self, run: EndedRun) -> None:
        """Whatever cannot be known makes the run a strategy of its own, so that no try is lost."""
        strategies, upstream = [], set[int]()
        for task_id in run.sources:
            source = self._runs.holder(run.target, task_id)
            if source and source.strategy and (source.finished_at or 0) <= (run.started_at or 0):
                strategies.append(source.strategy)
                upstream |= {source.id, *source.upstream}
            else:
                strategies.append(fingerprint(task_id, run.signal_revision or run.run_id))
        self._runs.trace(run.id, fingerprint(run.recipe or run.run_id, sorted(strategies)), upstream)
