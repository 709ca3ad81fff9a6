"""Looks for the faults that `/readyz` reports, also while the bot is idle, and for their end."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from axonx_bot.ops.outages import Outages
from axonx_bot.store import Store
from axonx_bot.support.workers import Failures, every

LOOK_SECONDS = 0.5
TOKEN_SECONDS = 60.0
DEAD_TOKEN_SECONDS = 5.0
INTEGRITY_SECONDS = 3600.0


class Health:
    """`catch_up` is called when a fault has ended during which messages may have been missed."""

    def __init__(
        self,
        store: Store,
        outages: Outages,
        try_token: Callable[[], Awaitable[None]],
        workers: Sequence[Failures],
        catch_up: Callable[[], None],
    ) -> None:
        self._store, self._outages, self._workers = store, outages, workers
        self._try_token, self._catch_up = try_token, catch_up
        self._token_tried_at = time.monotonic()
        self._was_token_dead = False

    def problems(self) -> dict[str, str]:
        """What an operator must repair, each with its cause. None holds anybody's text, or a path."""
        faults = self._store.faults
        found = {
            "token": self._outages.token_error,
            "database": faults.of_database(),
            "disk": faults.disk_error or ("no space is left" if self._store.is_disk_full() else ""),
            "rows": ", ".join(f"{table} {id}" for table, id in faults.unreadable),
            "workers": "; ".join(filter(None, (worker.lasting() for worker in self._workers))),
        }
        return {name: cause for name, cause in found.items() if cause}

    def waiting(self) -> dict[str, str]:
        return self._outages.channels()

    async def run(self) -> None:
        self._store.stop_waiting_for_locks()
        async with asyncio.TaskGroup() as group:
            group.create_task(every(LOOK_SECONDS, self._look_at_database))
            group.create_task(every(LOOK_SECONDS, self._look_at_token))
            group.create_task(every(INTEGRITY_SECONDS, self._store.check_integrity))

    async def _look_at_database(self) -> None:
        store = self._store
        store.faults.forget_mended_rows()
        if store.faults.locked_since is not None:
            await store.unlocked()
        if store.faults.disk_error:
            store.try_disk()
            self._catch_up()

    async def _look_at_token(self) -> None:
        is_dead = bool(self._outages.token_error)
        if self._was_token_dead and not is_dead:
            self._catch_up()
        self._was_token_dead = is_dead
        if time.monotonic() - self._token_tried_at > (DEAD_TOKEN_SECONDS if is_dead else TOKEN_SECONDS):
            self._token_tried_at = time.monotonic()
            await self._try_token()
