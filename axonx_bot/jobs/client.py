"""Calls Jobs. It never sends twice, and its errors say whether a request can have arrived."""

import asyncio
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import aiohttp

from axonx_bot.redact import Redactor
from axonx_bot.text import shorten
from axonx_bot.wording import Words

LOCAL = "local"
"""What people, rules and the model call the service's own machine. In code its target is the empty string."""
CALL_SECONDS = 60.0
LOOK_SECONDS = 10.0
MACHINES_SECONDS = 60.0

type Status = Mapping[str, Any]


class ServiceError(Exception):
    """Its message is free of secrets and host paths."""


class Refused(ServiceError):
    """AxonX answered no."""


class Unreachable(ServiceError):
    """No connection was made, so nothing was sent."""


class NoAnswer(ServiceError):
    """The request may or may not have run."""


@dataclass(frozen=True)
class Job:
    name: str
    description: str
    schema: dict[str, Any]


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
            jobs = [Job(item["name"], item["description"], item["input_schema"]) for item in answer["items"]]
            self._catalogs[target] = {job.name: job for job in jobs}
        return self._catalogs[target]

    async def status(self, task_id: str, target: str) -> Status | None:
        """The run that holds this ID now, or None if AxonX knows of none."""
        try:
            status: Status = await self.call("status", {"task_id": task_id, "detail": "full"}, target, LOOK_SECONDS)
        except Refused as refusal:
            if str(refusal).startswith("KeyError"):
                return None
            raise
        return status

    async def targets(self, max_age: float = MACHINES_SECONDS) -> list[str]:
        """Every machine, the service's own first. AxonX probes each one to answer this, so it is remembered."""
        if not self._targets or time.monotonic() > self._targets_at + max_age:
            machines = await self.call("list_machines") if "list_machines" in await self.catalog() else []
            self._targets = ["", *(machine["address"] for machine in machines)]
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
        raise Refused(self._words("axonx.no_machine", machines=", ".join(target or LOCAL for target in targets)))

    async def on_every_machine(self, job: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Each target's answer, or the ServiceError that came in its place."""

        async def ask(target: str) -> Any:
            try:
                return await self.call(job, arguments, target, LOOK_SECONDS)
            except ServiceError as error:
                return error

        targets = await self.targets()
        return dict(zip(targets, await asyncio.gather(*map(ask, targets)), strict=True))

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
                    raise Refused(self._words("axonx.token"))
                body = await response.json()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable(self._words("axonx.unreachable")) from error
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise NoAnswer(self._words("axonx.silent")) from error
        if not isinstance(body, dict) or not body.keys() & {"answer", "detail"}:
            raise NoAnswer(self._words("axonx.silent"))
        if not body.get("success"):
            raise Refused(shorten(self._redactor.output(str(body.get("answer") or body.get("detail"))), 2000))
        return body["answer"]
