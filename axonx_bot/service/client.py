"""Calls Jobs. It never sends twice, and its errors say whether a request can have arrived."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping
from functools import cache
from typing import Any, cast
from urllib.parse import quote

import aiohttp
from pydantic import TypeAdapter, ValidationError

from axonx_bot.service.answers import Catalog, Job, Machine, MachineStatus, Status, TablePage, TaskDefinition
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

LOCAL = "local"
"""What people, rules and the model call the service's own machine. In code its target is the empty string."""
CALL_SECONDS = 60.0
LOOK_SECONDS = 10.0
MACHINES_SECONDS = 60.0


class ServiceError(Exception):
    """Its message is free of secrets and host paths."""


class ErrorAnswer(ServiceError):
    """AxonX answered no."""

    def __init__(self, message: str, answer: object = None) -> None:
        super().__init__(message)
        self.answer = answer
        """As it came, and so not yet free of secrets."""


class Unreachable(ServiceError):
    """No connection was made, so nothing was sent."""


class NoAnswer(ServiceError):
    """The request may or may not have run."""


_adapter = cache(TypeAdapter)


class Service:
    def __init__(self, http: aiohttp.ClientSession, url: str, token: str, redactor: Redactor, words: Words) -> None:
        self._http, self._url, self._redactor, self._words = http, url.rstrip("/"), redactor, words
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._catalogs: dict[str, dict[str, Job]] = {}
        self._targets: list[str] = []
        self._targets_at = 0.0

    async def call(
        self, job: str, arguments: Mapping[str, Any] | None = None, target: str = "", timeout: float = CALL_SECONDS
    ) -> Any:
        body = {"arguments": arguments or {}, "target": target or None}
        return await self._request("POST", f"/jobs/{quote(job, safe='')}", timeout, json=body)

    async def ask[T](
        self,
        answer_type: type[T],
        job: str,
        arguments: Mapping[str, Any] | None = None,
        target: str = "",
        timeout: float = CALL_SECONDS,
    ) -> T:
        """As `call`, with the answer parsed into one of the types in answers.py."""
        return self._parsed(answer_type, await self.call(job, arguments, target, timeout))

    async def check_health(self) -> None:
        answer = await self._request("GET", "/health", 2)
        if not (isinstance(answer, dict) and answer.get("running")):
            raise NoAnswer(self._words("axonx.silent"))

    async def is_up(self) -> bool:
        try:
            await self.check_health()
        except ServiceError:
            return False
        return True

    async def catalog(self, target: str = "") -> dict[str, Job]:
        if target not in self._catalogs:
            answer = await self._request("GET", "/jobs", LOOK_SECONDS, params={"target": target} if target else {})
            self._catalogs[target] = {job.name: job for job in self._parsed(Catalog, answer).items}
        return self._catalogs[target]

    async def status(self, task_id: str, target: str) -> Status | None:
        """The run that holds this ID now, or None if AxonX knows of none."""
        try:
            return await self.ask(Status, "status", {"task_id": task_id, "detail": "full"}, target, LOOK_SECONDS)
        except ErrorAnswer as error:
            if str(error).startswith("KeyError"):
                return None
            raise

    async def statuses(self, target: str = "", timeout: float = CALL_SECONDS, **query: str) -> list[Status]:
        return await self.ask(list[Status], "list_task_statuses", query, target, timeout)

    async def definitions(self, target: str, timeout: float, *, with_schemas: bool) -> list[TaskDefinition]:
        query = {"include_schemas": with_schemas}
        return await self.ask(list[TaskDefinition], "list_installed_task_definitions", query, target, timeout)

    async def preview(self, path: str, offset: int, limit: int, target: str) -> TablePage:
        return await self.ask(TablePage, "preview_file", {"path": path, "offset": offset, "limit": limit}, target)

    async def machine_status(self, target: str, timeout: float) -> MachineStatus:
        return await self.ask(MachineStatus, "machine_status", {}, target, timeout)

    async def targets(self, max_age: float = MACHINES_SECONDS) -> list[str]:
        """Every machine, the service's own first. AxonX probes each one to answer this, so it is remembered."""
        if not self._targets or time.monotonic() > self._targets_at + max_age:
            machines = await self.ask(list[Machine], "list_machines") if "list_machines" in await self.catalog() else []
            self._targets = ["", *(machine.address for machine in machines)]
            self._targets_at = time.monotonic()
        return self._targets

    async def resolve_target(self, name: object) -> str:
        """The one spelling of a machine that rules, cards and runs use."""
        wanted = str(name or LOCAL).strip().rstrip("/").lower()
        if wanted == LOCAL:
            return ""
        for max_age in (math.inf, MACHINES_SECONDS):
            targets = await self.targets(max_age)
            for target in targets[1:]:
                if wanted in (target.lower(), target.lower().partition("://")[2]):
                    return target
        raise ErrorAnswer(self._words("axonx.no_machine", machines=", ".join(target or LOCAL for target in targets)))

    async def on_every_machine[T](self, ask: Callable[[str], Awaitable[T]]) -> dict[str, T | ServiceError]:
        """Each target's answer, or the ServiceError that came in its place."""

        async def answer(target: str) -> T | ServiceError:
            try:
                return await ask(target)
            except ServiceError as error:
                return error

        targets = await self.targets()
        return dict(zip(targets, await asyncio.gather(*map(answer, targets)), strict=True))

    def _parsed[T](self, answer_type: type[T], answer: Any) -> T:
        try:
            return cast(T, _adapter(cast(Hashable, answer_type)).validate_python(answer))
        except ValidationError as error:
            raise NoAnswer(self._words("axonx.unreadable")) from error

    async def _request(self, verb: str, path: str, timeout: float, **options: Any) -> Any:
        limits = aiohttp.ClientTimeout(total=timeout, sock_connect=min(5, timeout / 2))
        try:
            async with self._http.request(
                verb, self._url + path, headers=self._headers, timeout=limits, allow_redirects=False, **options
            ) as response:
                if response.status == 502:
                    raise NoAnswer(self._words("axonx.machine_silent"))
                if response.status >= 500:
                    raise NoAnswer(self._words("axonx.failed", status=response.status))
                if response.status == 401:
                    raise ErrorAnswer(self._words("axonx.token"))
                body = await response.json()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(self._words("axonx.unreachable")) from error
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise NoAnswer(self._words("axonx.silent")) from error
        if not isinstance(body, dict) or not body.keys() & {"answer", "detail"}:
            raise NoAnswer(self._words("axonx.silent"))
        if not body.get("success"):
            answer = body.get("answer") or body.get("detail")
            raise ErrorAnswer(shorten(self._redactor.output(str(answer)), 2000), answer)
        return body["answer"]
