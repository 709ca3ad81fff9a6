"""The health, readiness and metrics routes."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from axonx_bot.ops import metrics
from axonx_bot.ops.health import Health
from axonx_bot.settings import Address
from axonx_bot.store import Store
from axonx_bot.support.errors import SetupError


def monitor_app(store: Store, checks: Mapping[str, Callable[[], Awaitable[bool]]], health: Health) -> web.Application:
    async def liveness(_: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    async def readiness(_: web.Request) -> web.Response:
        results = {name: await check() for name, check in checks.items()}
        # One archived channel must not take the bot out of service, so `waiting` does not count.
        details = {"problems": health.problems(), "waiting": health.waiting()}
        is_ready = all(results.values()) and not details["problems"]
        body = results | {name: detail for name, detail in details.items() if detail}
        return web.json_response(body, status=200 if is_ready else 503)

    async def scrape(_: web.Request) -> web.Response:
        metrics.queue_depth.set(store.inbox.depth())
        metrics.approvals_pending.set(len(store.requests.pending()))
        return web.Response(body=generate_latest(metrics.REGISTRY), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    app = web.Application()
    app.add_routes([web.get("/healthz", liveness), web.get("/readyz", readiness), web.get("/metrics", scrape)])
    return app


@asynccontextmanager
async def listening(app: web.Application, address: Address, setting: str) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host, address.port).start()
        except OSError as error:
            raise SetupError(f"{setting}: cannot listen on {address.host}:{address.port}; set another port") from error
        yield
    finally:
        await runner.cleanup()
