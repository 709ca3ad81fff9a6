"""Calls Jobs. It never sends twice, and its errors say whether a request can have arrived."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import aiohttp

from axonx_bot.redact import Redactor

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
    def __init__(self, http: aiohttp.ClientSession, url: str, token: str, redactor: Redactor) -> None:
        self._http, self._url, self._redactor = http, url.rstrip("/"), redactor
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._catalogs: dict[str, dict[str, Job]] = {}
        self._targets: tuple[float, list[str]] = (0.0, [])

    async def call(
        self, job: str, arguments: Mapping[str, Any] | None = None, target: str = "", timeout: float = CALL_SECONDS
    ) -> Any:
        body = {"arguments": arguments or {}, "target": target or None}
        return await self._request("POST", f"/jobs/{quote(job, safe='')}", timeout, json=body)

    async def is_up(self) -> bool:
        try:
            return bool((await self._request("GET", "/health", 2))["running"])
        except (ServiceError, LookupError, TypeError):
            return False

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

    async def targets(self) -> list[str]:
        """Every machine, the service's own first."""
        if time.monotonic() > self._targets[0]:
            machines = await self.call("list_machines") if "list_machines" in await self.catalog() else []
            self._targets = (time.monotonic() + MACHINES_SECONDS, ["", *(machine["address"] for machine in machines)])
        return self._targets[1]

    async def resolve_target(self, name: object) -> str:
        """The one spelling of a machine that rules, cards and runs use."""
        wanted = str(name or LOCAL).strip().rstrip("/").lower()
        if wanted == LOCAL:
            return ""
        targets = await self.targets()
        for target in targets[1:]:
            if wanted in (target, target.partition("://")[2]):
                return target
        raise Refused(f"Unknown machine. The machines are: {', '.join(target or LOCAL for target in targets)}")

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
                if response.status >= 500:
                    who = "The machine did not answer" if response.status == 502 else "AxonX failed"
                    raise NoAnswer(f"{who} (HTTP {response.status})")
                if response.status == 401:
                    raise Refused("AxonX refused the bot's token; check AXONX_SERVICE_TOKEN")
                body = await response.json()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Unreachable("AxonX is not reachable") from error
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise NoAnswer("AxonX did not answer") from error
        if not isinstance(body, dict):
            raise NoAnswer("The answer was not AxonX's")
        if not body.get("success"):
            raise Refused(self._redactor.output(str(body.get("answer") or body.get("detail"))))
        return body["answer"]
