"""Closes a pending request that has lost its point, such as the cancel of a run that has ended."""

import asyncio
from contextlib import suppress

from axonx_bot.approvals import Ledger
from axonx_bot.service import Service, ServiceError
from axonx_bot.store import Store
from axonx_bot.store.requests import RequestState
from axonx_bot.support.workers import Lanes, RetryAfter
from axonx_bot.wording import Words

CHECK_SECONDS = 2.0


class ObsoleteRequests:
    def __init__(self, store: Store, ledger: Ledger, service: Service, words: Words) -> None:
        self._store, self._ledger, self._service, self._words = store, ledger, service, words
        self.lanes = Lanes(self._due, self._check, asyncio.Event())  # no commit is worth waking for

    def _due(self) -> list[int]:
        return [request.id for request in self._store.requests.pending() if request.action.can_become_obsolete]

    async def _check(self, request_id: int) -> None:
        request = self._store.requests.get(request_id)
        with suppress(ServiceError):
            refusals = [await step.action.recheck(self._service, self._words) for step in request.steps]
            if refusals[0] and all(refusals) and request.state is RequestState.PENDING:
                self._ledger.skip(request, refusals[0].reason)
        raise RetryAfter(CHECK_SECONDS)
