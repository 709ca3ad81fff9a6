"""Serves the page on loopback. Only a request with our Host, no foreign Origin and the token reaches the workspace."""

import asyncio
import mimetypes
import secrets
import socket
from importlib.resources import files
from typing import Self

from aiohttp import web
from aiohttp.typedefs import Handler

from axonx_bot.sandbox.demo import sample, script
from axonx_bot.sandbox.demo.viewer import Client
from axonx_bot.sandbox.service import HOST
from axonx_bot.sandbox.slack import LocalSlack

MAX_UPLOAD_BYTES = 256 * 2**20
"""This is above the bot's own limit, so that its refusal can be tried too."""
_SCRIPTS = ("app.js", "attaching.js", "dates.js", "draw.js", "memory.js", "modal.js")
_FILES = {"index.html": "text/html", "style.css": "text/css"} | dict.fromkeys(_SCRIPTS, "text/javascript")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Page:
    def __init__(self, slack: LocalSlack, listener: socket.socket, is_scripted: bool) -> None:
        self._slack, self._listener, self._is_scripted = slack, listener, is_scripted
        port = listener.getsockname()[1]
        self._hosts = (f"{HOST}:{port}", f"localhost:{port}")
        self._token = secrets.token_urlsafe(16)
        # A fragment is not sent with a request, so the token is in no log and no Referer.
        self.url = f"http://{HOST}:{port}/#{self._token}"

    async def __aenter__(self) -> Self:
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_UPLOAD_BYTES)
        app.router.add_get("/api/view", self._view)
        app.router.add_get("/api/files/{id}", self._file)
        app.router.add_post("/api/files/{name:.+}", self._upload)
        app.router.add_get("/api/sample", self._sample)
        app.router.add_post("/api/act", self._act)
        app.router.add_get("/{name:[a-z.]*}", self._static)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        own_origin = f"http://{request.host}"
        if request.host not in self._hosts or request.headers.get("Origin", own_origin) != own_origin:
            raise web.HTTPForbidden(text="Only the demo's own page may use this address.")
        given = request.headers.get("X-Demo-Token", "").encode(errors="replace")
        if request.path.startswith("/api/") and not secrets.compare_digest(given, self._token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that axonx-bot demo printed, with its # part.")
        try:
            response = await handler(request)
        except (LookupError, ValueError, AssertionError) as error:
            raise web.HTTPBadRequest(text=str(error.args[0]).partition("\n")[0]) from error
        response.headers.update(_HEADERS)
        return response

    async def _static(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in _FILES:
            raise web.HTTPNotFound
        body = files(__package__).joinpath("page", name).read_bytes()
        return web.Response(body=body, content_type=_FILES[name], charset="utf-8")

    async def _view(self, request: web.Request) -> web.Response:
        about = {
            "understood": script.UNDERSTOOD if self._is_scripted else "",
            "suggestions": script.SUGGESTIONS,
            "aboutPrices": script.ABOUT_PRICES,
        }
        return web.json_response(about | self._client(request).view(request.query.get("thread", "")))

    async def _file(self, request: web.Request) -> web.Response:
        if not (file := self._slack.files.get(request.match_info["id"])):
            raise web.HTTPNotFound
        return web.Response(body=file.data, content_type="image/png" if file.mimetype == "image/png" else "text/plain")

    async def _upload(self, request: web.Request) -> web.Response:
        name = request.match_info["name"]
        mimetype = mimetypes.guess_type(name)[0] or "application/octet-stream"
        file = self._slack.add_file(name, await request.read(), mimetype)
        return web.json_response({"files": [file["id"]]})

    async def _sample(self, _: web.Request) -> web.Response:
        return web.Response(body=await asyncio.to_thread(sample.sample_prices), headers={"X-File-Name": sample.NAME})

    async def _act(self, request: web.Request) -> web.Response:
        client = self._client(request)
        match await request.json():
            case {"do": "say", "text": str(text), "thread": str(thread), "files": [str(file)]}:
                answer = await client.say(text, thread, [file])
            case {"do": "say", "text": str(text), "thread": str(thread)}:
                answer = await client.say(text, thread)
            case {"do": "click", "on": str(on), "action": str(action), "value": str(value)}:
                answer = await client.click(on, action, value)
            case {"do": "stop", "thread": str(thread)}:
                answer = await client.stop(thread)
            case {"do": "timezone", "name": str(name)}:
                answer = await client.set_timezone(name)
            case {"do": "submit", "values": dict(values)}:
                answer = await client.submit({name: str(value) for name, value in values.items()})
            case {"do": "close"}:
                answer = await client.close()
            case {"do": "home"}:
                answer = await client.open_home()
            case _:
                raise ValueError("The page cannot do that.")
        return web.json_response(answer)

    def _client(self, request: web.Request) -> Client:
        return Client(self._slack, request.query.get("user", ""), request.query.get("place", ""))
