"""A loopback proxy in front of the real AxonX, which counts what passes and can spoil one call."""

import asyncio
import json
from collections import defaultdict
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web


@dataclass
class Fault:
    forward: bool
    then: str | int
    hold: bool
    about: str = ""
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    release: asyncio.Event = field(default_factory=asyncio.Event)


class Proxy:
    def __init__(self, axonx, replies=None):
        """Given a dict of `replies`, it asks AxonX each question only once, for speed."""
        self._replies = replies
        self._axonx, self._port, self._faults = axonx, 0, {}
        self.received = defaultdict(list)
        """The arguments of each call, by Job."""
        self.runs = []
        """The handle of each run that AxonX started."""
        self.outage = lambda job, target: None
        """It gives the HTTP status, or "drop", with which a call is turned away before it reaches AxonX."""
        self.is_token_wrong = lambda job: False
        self.on_call = lambda job, arguments: None
        self.rewrite = lambda job, answer: answer

    def spoil(self, job, *, forward=True, then="answer", hold=False, about=""):
        """Treat the Job's next call so. `then` is "answer", "drop", an HTTP status, or "close": answer, and go down.

        With `about`, only a call that names that Task ID is meant, since the bot also reads other runs for its index.
        """
        self._faults[job] = Fault(forward, then, hold, about)
        return self._faults[job]

    def heal(self):
        self._faults.clear()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._http = aiohttp.ClientSession(self._axonx.url, connector=aiohttp.TCPConnector(force_close=True))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
        await self._runner.setup()
        await self.up()
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()
        await self._http.close()

    async def up(self):
        self._site = web.TCPSite(self._runner, "127.0.0.1", self._port)
        await self._site.start()
        self._port = self._runner.addresses[0][1]
        self.url = f"http://127.0.0.1:{self._port}"

    async def down(self):
        await self._site.stop()

    async def _handle(self, request):
        job, body = request.path.removeprefix("/jobs/"), await request.read()
        if job == "/files":
            self.received[job].append(request.method)
        elif body:
            self.received[job].append(json.loads(body)["arguments"])
            self.on_call(job, self.received[job][-1])
        if status := self.outage(job, self._target(request, body)):
            self._faults[job] = Fault(False, status, False)
        is_meant = job in self._faults and self._faults[job].about.encode() in body
        fault = self._faults.pop(job) if is_meant else Fault(True, "answer", False)
        response = await self._forward(request, job, body) if fault.forward else web.Response(status=502)
        fault.reached.set()
        if fault.hold:
            await fault.release.wait()
        if fault.then == "close":
            await self.down()
        elif fault.then == "drop" and request.transport:
            request.transport.abort()
        elif isinstance(fault.then, int):
            response = web.Response(status=fault.then, text="Spoiled")
        response.force_close()  # or a connection that is kept alive would get past `down`
        return response

    @staticmethod
    def _target(request, body):
        return json.loads(body).get("target") if body and request.path != "/files" else request.query.get("target")

    async def _forward(self, request, job, body):
        if self._replies is None:
            return web.json_response(**await self._ask(request, job, body))
        if (job, body) not in self._replies:
            self._replies[job, body] = await self._ask(request, job, body)
        return web.json_response(**self._replies[job, body])

    async def _ask(self, request, job, body):
        headers = {
            "Authorization": request.headers["Authorization"],
            "Content-Type": request.headers.get("Content-Type", "application/json"),
        }
        if self.is_token_wrong(job):
            headers["Authorization"] = "Bearer wrong"
        async with self._http.request(request.method, request.path_qs, data=body, headers=headers) as upstream:
            reply = await upstream.json()
        if reply.get("success"):
            reply["answer"] = self.rewrite(job, reply["answer"])
            if job == "submit":
                self.runs.append(reply["answer"])
        return {"data": reply, "status": upstream.status}
