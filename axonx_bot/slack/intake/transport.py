"""Receives from Slack over a socket or, where there is no app token, over HTTP with signature checks."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from axonx_bot.monitor import listening
from axonx_bot.settings import Address
from axonx_bot.slack.api import Api

PING_SECONDS = 5
EVENTS_PATH = "/slack/events"


class Transport:
    def __init__(self, app: AsyncApp, api: Api, address: Address, on_connect: Callable[[], None]) -> None:
        self._app, self._api, self._address, self._on_connect = app, api, address, on_connect
        self._socket: SocketModeClient | None = None

    async def is_connected(self) -> bool:
        return await self._socket.is_connected() if self._socket else not self._api.settings.app_token

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        if not self._api.settings.app_token:
            async with listening(self._app.web_app(EVENTS_PATH), self._address, "http.port"):
                self._on_connect()
                yield
            return
        handler = AsyncSocketModeHandler(self._app, self._api.settings.app_token, ping_interval=PING_SECONDS)
        self._socket = handler.client
        self._socket.message_listeners.append(self._on_frame)
        renewer = asyncio.create_task(self._renew_spent_address(self._socket))
        try:
            await handler.connect_async()  # type: ignore[no-untyped-call]
            yield
        finally:
            renewer.cancel()
            await handler.close_async()  # type: ignore[no-untyped-call]

    async def _on_frame(self, _: Any, frame: dict[str, Any], __: str | None) -> None:
        if frame.get("type") == "hello":
            self._on_connect()

    @staticmethod
    async def _renew_spent_address(socket: SocketModeClient) -> None:
        """After a failed handshake the SDK retries the same address for ever, though an address works only once."""
        while True:
            await asyncio.sleep(PING_SECONDS)
            if not await socket.is_connected():
                socket.wss_uri = None
