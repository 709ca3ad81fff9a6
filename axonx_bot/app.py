"""Builds the parts, and owns start-up, the root TaskGroup and shutdown."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

from axonx_bot.access import Access
from axonx_bot.agent import Framework, Pool, agent_config
from axonx_bot.approvals import Decisions, Executor, HeldCalls, Ledger, Planner, Policy, PrivatePaths, Proposer
from axonx_bot.conversation import Parts, Reception, Router, TurnQueue
from axonx_bot.conversation.catalog import tools_for
from axonx_bot.conversation.forgetting import prune
from axonx_bot.errors import SetupError
from axonx_bot.jobs import Refused, ServiceError, connect
from axonx_bot.monitor import listening, monitor_app
from axonx_bot.recording import Recorder
from axonx_bot.redact import Redactor
from axonx_bot.settings import Settings
from axonx_bot.slack.api import open_api
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.intake.clicks import Clicks
from axonx_bot.slack.intake.commands import Commands
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.intake.interactions import Interactions
from axonx_bot.slack.intake.routes import bolt_app
from axonx_bot.slack.intake.transport import Transport
from axonx_bot.slack.output.cards import Cards
from axonx_bot.slack.output.home import Home
from axonx_bot.slack.output.painter import Painter
from axonx_bot.slack.scopes import AGENT_SCOPE
from axonx_bot.store import Store
from axonx_bot.tasks import Follower, Results
from axonx_bot.wording import Words
from axonx_bot.workers import Errands, every

log = logging.getLogger(__name__)

GRACE_SECONDS = 10.0


class _Finished(Exception):
    """Raised inside the root TaskGroup, to cancel whatever is still in it."""


class Bot:
    def __init__(
        self, settings: Settings, redactor: Redactor, stopping: asyncio.Event, record: Path | None = None
    ) -> None:
        self._settings, self._redactor = settings, redactor
        self._recorder = Recorder(record, redactor)
        self.ready = asyncio.Event()
        self._stopping = stopping

    async def run(self) -> None:
        """Until `stopping` is set. Raises SetupError if the bot cannot run as it is set up."""
        async with AsyncExitStack() as stack:
            await self._build(stack)
            try:
                async with asyncio.TaskGroup() as group:
                    await self._serve(group, stack)
                    raise _Finished
            except ExceptionGroup as errors:
                if faults := [error for error in errors.exceptions if not isinstance(error, _Finished)]:
                    raise faults[0] from None

    async def _build(self, stack: AsyncExitStack) -> None:
        """What is quick to check comes first, so that a mistake in a setting does not wait for AxonX to start."""
        settings, redactor, file = self._settings, self._redactor, self._settings.file
        slack, self._config, words = settings.slack, agent_config(settings), Words(settings.axonx.language)
        store = stack.enter_context(Store.open(settings.database))
        framework = await stack.enter_async_context(Framework(settings, self._config))
        router = Router(settings, self._config, store, self._recorder)
        stack.push_async_callback(router.close)
        self._api = await stack.enter_async_context(open_api(slack))
        self._me = await self._api.identify()
        if slack.app_token:
            await self._api.check_app_token()
        pool = Pool(framework, store, file)
        pool.end_survivors()
        service = await stack.enter_async_context(connect(settings, redactor, store.proposals.any_unanswered))
        stack.push_async_callback(pool.close)

        chat = SlackChat(self._api, self._me, store, redactor, self._recorder)
        self._access = access = Access(file.access, chat.directory)
        self._policy = policy = Policy(file, access)
        ledger = Ledger(store, words)
        ledger.redraw_pending()
        private = PrivatePaths(settings.axonx.workspace, framework.private_folders)
        planner = Planner(service, store, private, redactor, words)
        proposer = Proposer(store, ledger, planner, policy, words, file.approvals.max_per_turn)
        self._decisions = Decisions(store, ledger, proposer, policy, access, words)
        self._executor = Executor(store, ledger, planner, policy, service, redactor, words)
        results = Results(store, service, redactor, words)
        self.parts = Parts(
            settings=settings,
            words=words,
            redactor=redactor,
            store=store,
            chat=chat,
            service=service,
            pool=pool,
            private=private,
            planner=planner,
            proposer=proposer,
            held=HeldCalls(store, ledger, proposer, self._executor, words),
            follower=Follower(store, service, results, redactor, words, file.tasks.follow_up),
            results=results,
            recorder=self._recorder,
        )
        self._queue = TurnQueue(self.parts, router)
        self._reception = Reception(self.parts, access, self._queue)
        self._painter = Painter(chat.poster, store, Cards(policy, redactor, words), AGENT_SCOPE in self._me.scopes)

    async def _serve(self, group: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        parts, store = self.parts, self.parts.store
        events = Events(self._reception, store, self._api, self._me, self._recorder)
        transport = self._transport(Errands(group), events)
        await self._monitor(stack, transport)
        self._recorder.start(parts.settings, self._me.user, store, self._config.job_tools)
        if not await self._load_tools():
            log.warning("AxonX is not reachable. Messages will wait until it is")
            group.create_task(self._load_tools_when_up())
        for worker in (self._reception, self._queue, self._executor, parts.follower, self._painter, events):
            group.create_task(worker.lanes.run())
        group.create_task(parts.pool.run())
        group.create_task(self._learn_machines())
        group.create_task(every(3600, partial(prune, parts, self._queue)))

        async with transport.open():
            log.info("Ready")
            self.ready.set()
            await self._stopping.wait()
        log.info("Stopping. Turns get %.0f s to finish, and the rest stays queued", GRACE_SECONDS)
        await asyncio.gather(self._queue.lanes.drain(GRACE_SECONDS), self._executor.lanes.drain(GRACE_SECONDS))
        await self._painter.lanes.drain(2)

    def _transport(self, errands: Errands, events: Events) -> Transport:
        parts, api, me, access = self.parts, self._api, self._me, self._access
        home = Home(api, me, parts.store, self._policy, access, parts.words)
        interactions = Interactions(api, errands, parts.words, self._recorder)
        clicks, commands = Clicks(parts, self._decisions, access, api), Commands(parts, access, api, home)
        app = bolt_app(api, me, errands, interactions, events, clicks, commands, home)
        return Transport(app, api, parts.settings.file.http, events.reconnected)

    async def _monitor(self, stack: AsyncExitStack, transport: Transport) -> None:
        file = self._settings.file
        app = monitor_app(self.parts.store, {"slack": transport.is_connected, "axonx": self.parts.service.is_up})
        try:
            await stack.enter_async_context(listening(app, file.monitor, "monitor.port"))
        except SetupError as error:
            if "monitor" in file.model_fields_set:
                raise
            log.warning("No health or metrics routes. %s", error)

    async def _load_tools(self) -> bool:
        try:
            catalog = await self.parts.service.catalog()
        except Refused as error:
            raise SetupError(f"AXONX_URL: {error}") from error
        except ServiceError:
            return False
        await self.parts.pool.start(tools_for(catalog, self._config, self._settings))
        return True

    async def _learn_machines(self) -> None:
        """Ahead of the first form, which could not wait while AxonX probes a machine that hangs."""
        with suppress(ServiceError):
            await self.parts.service.targets()

    async def _load_tools_when_up(self) -> None:
        while not await self._load_tools():  # noqa: ASYNC110 - there is nothing to wait on but the service itself
            await asyncio.sleep(1)
