"""Calls Jobs. It never sends twice, and its errors say whether a request can have arrived."""

import asyncio
import math
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache, partial
from typing import Any, cast
from urllib.parse import quote

import aiohttp
from pydantic import TypeAdapter, ValidationError

from axonx_bot.service.answers import Catalog, Job, Machine, MachineStatus, Status, TablePage, TaskDefinition
from axonx_bot.service.bodies import MAX_ANSWER_MB, OverLimit, parse_body, read_body, read_items, read_start
from axonx_bot.service.run_ref import LOCAL, RunRef, machine_name, machine_spellings
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import literal_start, shorten
from axonx_bot.wording import Words

CALL_SECONDS = 60.0
LOOK_SECONDS = 10.0
LISTING_SECONDS = 600.0
MACHINES_SECONDS = 60.0
CATALOG_SECONDS = 60.0
READ_PAUSES = (0.25, 0.5, 1.0, 2.0, 2.0)
ACTIVE_STATES = ("queued", "running")  # They are in the order of a run's life, so that none slips between the lists.
_OWN_401 = re.compile(rb'{"detail": ?"Invalid bearer token"}')


class ServiceError(Exception):
    """Its message is free of secrets and host paths."""

    may_have_run = True
    """Only where this is false can a Job that changes something be sent again."""


class PassingFailure(ServiceError):
    """The same call may well work a moment later."""

    was_retried = False
    """This keeps one patient read inside another from multiplying the wait."""


class ErrorAnswer(ServiceError):
    """AxonX answered no."""

    def __init__(self, message: str, answer: object = None) -> None:
        super().__init__(message)
        self.answer = answer
        """This is the answer as it came, so it may still hold secrets."""


class Unreachable(PassingFailure):
    """No connection was made, so nothing was sent."""

    may_have_run = False


class Unauthorized(PassingFailure):
    """The answer was 401, as it is for a moment while a token or a gateway is being replaced.

    AxonX checks the token before it runs or forwards a Job, and reports a target's 401 as a 502. So its own 401 proves
    that nothing ran. A 401 with any other body is a gateway's, which may already have passed the request on.
    """

    def __init__(self, message: str, body: bytes) -> None:
        super().__init__(message)
        self.may_have_run = not _OWN_401.fullmatch(body)


class NoAnswer(ServiceError):
    """The request may or may not have run."""


class Dropped(NoAnswer, PassingFailure):
    """The connection broke or timed out, or the answer was a server's error."""


class Unreadable(NoAnswer):
    """The answer was JSON, but not of the shape that the tested AxonX gives."""


class TooLarge(NoAnswer):
    """The answer was over the limit, and was not read."""


type ByTarget[T] = dict[str, T | ServiceError]

_adapter = cache(TypeAdapter)


async def read_patiently[T](read: Callable[[], Awaitable[T]]) -> T:
    """Repeats a read through a failure of a few seconds. It is never for a Job that changes something."""
    deadline = time.monotonic() + sum(READ_PAUSES)  # Reads that each time out get fewer tries.
    pauses, is_last = list(READ_PAUSES), False
    while True:
        try:
            return await read()
        except PassingFailure as error:
            error.was_retried |= is_last
            if error.was_retried:
                raise
        await asyncio.sleep(pauses.pop(0))
        is_last = not pauses or time.monotonic() >= deadline


class Service:
    def __init__(self, http: aiohttp.ClientSession, url: str, token: str, redactor: Redactor, words: Words) -> None:
        self._http, self._url, self._redactor, self._words = http, url.rstrip("/"), redactor, words
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Each catalog is kept with the time when it was asked for.
        self._catalogs: dict[str, tuple[float, dict[str, Job]]] = {}
        self._targets: list[str] = []
        self._targets_at = 0.0

    async def call(
        self, job: str, arguments: Mapping[str, Any] | None = None, target: str = "", timeout: float = CALL_SECONDS
    ) -> Any:
        return await self.ask(object, job, arguments, target, timeout)

    async def ask[T](
        self,
        answer_type: type[T],
        job: str,
        arguments: Mapping[str, Any] | None = None,
        target: str = "",
        timeout: float = CALL_SECONDS,
    ) -> T:
        """Calls a Job, and parses the answer into one of the types in answers.py."""
        body = {"arguments": arguments or {}, "target": target or None}
        return await self._request(answer_type, "POST", f"/jobs/{quote(job, safe='')}", timeout, target, json=body)

    async def check_health(self) -> None:
        answer = await self._request(object, "GET", "/health", 2)
        if not (isinstance(answer, dict) and answer.get("running")):
            raise Dropped(self._words("axonx.silent"))

    async def is_up(self) -> bool:
        try:
            await self.check_health()
        except ServiceError:
            return False
        return True

    async def catalog(self, target: str = "") -> dict[str, Job]:
        """The catalog is kept only for a while, since a restart can change it, but for as long as AxonX is silent."""
        asked_at, jobs = self._catalogs.get(target, (-math.inf, {}))
        if time.monotonic() > asked_at + CATALOG_SECONDS:
            try:
                query = {"target": target} if target else {}
                answer = await self._request(Catalog, "GET", "/jobs", LOOK_SECONDS, params=query)
            except (Unreachable, NoAnswer):
                if not jobs:
                    raise
            else:
                jobs = {job.name: job for job in answer.items}
                self._catalogs[target] = time.monotonic(), jobs
        return jobs

    async def status(self, task_id: str, target: str, detail: str = "full") -> Status | None:
        """Gives the run that holds this ID now, or None. A run that is too large to read comes as a summary."""
        try:
            return await self.ask(Status, "status", {"task_id": task_id, "detail": detail}, target, LOOK_SECONDS)
        except TooLarge:
            if detail == "summary":
                raise
            summary = await self.status(task_id, target, "summary")
            return summary and summary.without_details(self._words("axonx.status_too_large", megabytes=MAX_ANSWER_MB))
        except ErrorAnswer as error:
            if str(error).startswith("KeyError"):
                return None
            raise

    async def status_of(self, run: RunRef) -> Status | None:
        """Gives None if the run has been deleted, or another has taken its Task ID."""
        status = await self.status(run.task_id, run.target)
        return status if status and status.ref == run else None

    async def definition(self, task: str, target: str, timeout: float = CALL_SECONDS) -> TaskDefinition:
        return await self.ask(TaskDefinition, "get_task_definition", {"task": task}, target, timeout)

    async def statuses(self, target: str = "", timeout: float = CALL_SECONDS, **query: str) -> list[Status]:
        """A list of summaries can have any length. One with `detail: full` is held to the limit of an answer."""
        if query.get("detail") == "full":
            return await self.ask(list[Status], "list_task_statuses", query, target, timeout)
        return [status async for batch in self.listing(target, timeout, **query) for status in batch]

    async def active(self, target: str, detail: str = "summary") -> list[Status]:
        """Gives the runs that have not ended, but no display replica."""
        lists = [await self.statuses(target, LOOK_SECONDS, state=state, detail=detail) for state in ACTIVE_STATES]
        return list({run.ref: run for runs in lists for run in runs if not run.is_replica}.values())

    async def task_ids(self, target: str, timeout: float = CALL_SECONDS) -> list[str]:
        """Gives the newest first. This is a thirtieth of the size of a listing."""
        return await self.ask(list[str], "list_task_ids", {}, target, timeout)

    async def listing(
        self, target: str, timeout: float = LISTING_SECONDS, **query: str
    ) -> AsyncGenerator[list[Status]]:
        """Gives a listing in batches as it arrives. The limit of an answer holds for each run, and not for all."""
        body = {"arguments": query, "target": target or None}
        async with self._response("POST", "/jobs/list_task_statuses", timeout, json=body) as response:
            start, is_whole = await read_start(response)
            if is_whole:  # An error is always this short.
                yield await parse_body(start, partial(self._answer, list[Status], target))
                return
            is_list = False
            async for items in read_items(start, response):
                is_list = True
                yield _adapter(list[Status]).validate_python(items, context=target)
            if not is_list:
                raise Unreadable(self._words("axonx.unreadable"))

    async def definitions(self, target: str, timeout: float, *, with_schemas: bool) -> list[TaskDefinition]:
        query = {"include_schemas": with_schemas}
        return await self.ask(list[TaskDefinition], "list_installed_task_definitions", query, target, timeout)

    async def preview(self, path: str, offset: int, limit: int, target: str) -> TablePage:
        """A page of very wide rows comes back shorter than `limit`, with `has_more`."""
        try:
            return await self.ask(TablePage, "preview_file", {"path": path, "offset": offset, "limit": limit}, target)
        except TooLarge:
            if limit == 1:
                raise
            return await self.preview(path, offset, limit // 2, target)

    async def machine_status(self, target: str, timeout: float) -> MachineStatus:
        return await self.ask(MachineStatus, "machine_status", {}, target, timeout)

    async def targets(self, max_age: float = MACHINES_SECONDS) -> list[str]:
        """Gives every machine, the service's own first. AxonX probes each one to answer, so the list is kept."""
        if not self._targets or time.monotonic() > self._targets_at + max_age:
            machines = await self.ask(list[Machine], "list_machines") if "list_machines" in await self.catalog() else []
            self._targets = ["", *(machine.address for machine in machines)]
            self._targets_at = time.monotonic()
        return self._targets

    async def resolve_target(self, name: object) -> str:
        """Gives the one spelling of a machine that rules, cards and runs use."""
        wanted = str(name or LOCAL).strip().rstrip("/").lower()
        if wanted == LOCAL:
            return ""
        for max_age in (math.inf, MACHINES_SECONDS):
            targets = await self.targets(max_age)
            for target in targets[1:]:
                if wanted in machine_spellings(target.lower()):
                    return target
        raise ErrorAnswer(self._words("axonx.no_machine", machines=", ".join(map(machine_name, targets))))

    async def on_every_machine[T](self, ask: Callable[[str], Awaitable[T]]) -> ByTarget[T]:
        """Gives each target's answer, or the ServiceError that came in its place. `ask` must only read.

        Every call goes through the service's own machine, so all are asked again after a passing failure of that one.
        """

        async def answer(target: str) -> T | ServiceError:
            try:
                return await ask(target)
            except ServiceError as error:
                return error

        async def ask_all() -> None:
            answers.update(zip(targets, await asyncio.gather(*map(answer, targets)), strict=True))
            if isinstance(error := answers[""], PassingFailure):
                raise error

        targets = await self.targets()
        answers: ByTarget[T] = {}
        with suppress(PassingFailure):
            await read_patiently(ask_all)
        return answers

    async def _request[T](
        self, answer_type: type[T], verb: str, path: str, timeout: float, target: str = "", **options: Any
    ) -> T:
        async with self._response(verb, path, timeout, **options) as response:
            body = await read_body(response)
            return await parse_body(body, partial(self._answer, answer_type, target))

    @asynccontextmanager
    async def _response(
        self, verb: str, path: str, timeout: float, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Whatever goes wrong, also while the body is read and parsed, becomes a ServiceError."""
        limits = aiohttp.ClientTimeout(total=timeout, sock_connect=min(5, timeout / 2))
        try:
            async with self._http.request(
                verb, self._url + path, headers=self._headers, timeout=limits, allow_redirects=False, **options
            ) as response:
                if response.status == 502:
                    raise Dropped(self._words("axonx.machine_silent"))
                if response.status >= 500 or response.status in (408, 429):
                    raise Dropped(self._words("axonx.failed", status=response.status))
                if response.status == 401:
                    raise Unauthorized(self._words("axonx.token"), await response.content.read(200))
                yield response
        except OverLimit:
            raise TooLarge(self._words("axonx.too_large", megabytes=MAX_ANSWER_MB)) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(self._words("axonx.unreachable")) from error
        except (ValidationError, RecursionError) as error:
            raise Unreadable(self._words("axonx.unreadable")) from error
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise Dropped(self._words("axonx.silent")) from error

    def _answer[T](self, answer_type: type[T], target: str, reply: Any) -> T:
        if not isinstance(reply, dict) or not reply.keys() & {"answer", "detail"}:
            raise Unreadable(self._words("axonx.unreadable"))
        if not reply.get("success"):
            error = reply.get("answer") or reply.get("detail")
            text = error if isinstance(error, str) else literal_start(error)
            raise ErrorAnswer(shorten(self._redactor.output(text), 2000), error)
        return cast(T, _adapter(cast(Hashable, answer_type)).validate_python(reply["answer"], context=target))
