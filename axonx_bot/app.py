"""Lists the features, and owns start-up, the root TaskGroup and shutdown."""

import asyncio
import logging
import shutil
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from axonx_bot.actions import PrivatePaths
from axonx_bot.agent import AgentComponent, Pool, agent_config
from axonx_bot.assembly import Assembly
from axonx_bot.blockkit.interactions import Verb
from axonx_bot.conversation import Reception, Router, TurnQueue
from axonx_bot.conversation.attachments import Attachments
from axonx_bot.conversation.context import ContextBudget
from axonx_bot.conversation.controls import Controls
from axonx_bot.conversation.prompt import Prompts
from axonx_bot.conversation.retention import Retention
from axonx_bot.conversation.toolbox import Toolbox
from axonx_bot.conversation.tools.agent_chat import AGENT_CHAT, AgentChat
from axonx_bot.conversation.turn import TurnRun
from axonx_bot.features import FeatureModule, alerts, plans, results, schedules, strategies, studies, tasks
from axonx_bot.gate.request_waits import RequestWaits
from axonx_bot.ops import metrics
from axonx_bot.ops.monitor import Health, listening, monitor_app
from axonx_bot.ops.recording import Recorder
from axonx_bot.ops.waits import ClosedChannels, WaitNotices, WaitSource
from axonx_bot.runs.watcher import Watcher
from axonx_bot.service import ErrorAnswer, ServiceError, Unauthorized, compatibility, connect
from axonx_bot.settings import BotFile, Settings, read_settings
from axonx_bot.settings.load import read_yaml
from axonx_bot.slack.api import AGENT_SCOPE, open_api
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.home import Home
from axonx_bot.slack.intake.acknowledger import Acknowledger
from axonx_bot.slack.intake.commands import Commands
from axonx_bot.slack.intake.event_holder import EventHolder
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.intake.listeners import bolt_app
from axonx_bot.slack.intake.transport import Transport
from axonx_bot.slack.output.sender import OutboxSender
from axonx_bot.store import Store
from axonx_bot.support.errors import SetupError
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.workers import Lanes, RetryAfter, retried
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

FEATURES: list[FeatureModule] = [
    tasks,
    results,
    plans,
    schedules,
    studies,
    alerts,
    strategies,
]
"""A feature comes after those whose tools or settings it extends."""
GRACE_SECONDS = 10.0


def bot_file() -> type[BotFile]:
    """Gives the model of axonx-bot.yaml that has the core's keys and every feature's."""
    return _joined(tuple(feature.File for feature in reversed(FEATURES) if feature.File is not BotFile))


def load_settings(config: Path | None = None) -> Settings:
    return read_settings(config, bot_file())


def read_file(path: Path) -> BotFile:
    return read_yaml(path, bot_file())


@cache
def _joined(models: tuple[type[BotFile], ...]) -> type[BotFile]:
    return type("BotFile", (*models, BotFile), {"__module__": __name__})


class _Finished(Exception):
    """Raised inside the root TaskGroup, to cancel whatever is still in it."""


class Bot:
    def __init__(
        self, settings: Settings, redactor: Redactor, stopping: asyncio.Event, record: Path | None = None
    ) -> None:
        self.settings, self._file, self._redactor = settings, settings.file, redactor
        self._words = Words(settings.axonx.language)
        self._recorder = Recorder(record, redactor)
        self.ready = asyncio.Event()
        self._stopping = stopping
        self._lanes: list[Lanes[Any]] = []

    async def run(self) -> None:
        """Runs until `stopping` is set. Raises SetupError if the bot cannot run as it is set up."""
        async with AsyncExitStack() as stack:
            await self._connect(stack)
            self._build_conversation()
            try:
                async with asyncio.TaskGroup() as group:
                    await self._serve(group, stack)
                    raise _Finished
            except ExceptionGroup as errors:
                if faults := [error for error in errors.exceptions if not isinstance(error, _Finished)]:
                    raise faults[0] from None

    async def _connect(self, stack: AsyncExitStack) -> None:
        """What is quick to check comes first, so that a mistake in a setting does not wait for AxonX to start."""
        settings, redactor = self.settings, self._redactor
        slack, self._config = settings.slack, agent_config(settings)
        self.store = store = stack.enter_context(Store.open(settings.database))
        # The open database proves that no other bot is at work here, so these files were left by a kill.
        shutil.rmtree(settings.scratch_folder, ignore_errors=True)
        store.resume_clock()
        store.audit.on_event = lambda event: metrics.approvals.labels(event).inc()
        component = await stack.enter_async_context(AgentComponent(settings, self._config))
        self._private = PrivatePaths(settings.axonx.workspace, component.private_folders)
        self._router = Router(settings, self._config, store, self._recorder)
        stack.push_async_callback(self._router.close)
        self._api = await stack.enter_async_context(open_api(slack, store.clock))
        self._me = await self._api.identify()
        if slack.app_token:
            await self._api.check_app_token()
        self._chat = SlackChat(self._api, self._me, store, redactor, self._recorder)
        self._pool = Pool(component, store, self._file)
        self._pool.end_survivors()
        self._service = await stack.enter_async_context(connect(settings, redactor, store.steps.any_unanswered))
        stack.push_async_callback(self._pool.close)
        self._assembly = Assembly(
            FEATURES, settings, store, self._service, self._chat, self._private, redactor, self._pool
        )
        await self._assembly.context.runs.tables.cache.trim()
        self._gate, self.features = self._assembly.context.gate, self._assembly.features
        watcher = Watcher(store, self._service, self._assembly.context.index, self.features.subscribers)
        outages, words = self._api.outages, self._words
        sources: list[WaitSource] = [
            RequestWaits(store, words),
            ClosedChannels(store, outages, words),
            *self.features.waits,
        ]
        waits = WaitNotices(store, sources, outages, self._chat.link, words)
        self._lanes += [*self._gate.workers, *self.features.workers, watcher.lanes, waits.lanes]

    def _build_conversation(self) -> None:
        store, pool, redactor, words, file = self.store, self._pool, self._redactor, self._words, self._file
        self._budget = budget = ContextBudget(store, pool, words, file.context.max_tokens)
        self._toolbox = toolbox = Toolbox(store, self._gate, self._private, redactor, words, file.approvals.safe_tools)
        attachments = Attachments(self._chat, self.settings.scratch_folder)
        prompts = Prompts(store, self._gate.kinds, self._chat, attachments, budget, words, file.context.keep_turns)
        router, recorder, timeout = self._router, self._recorder, file.turns.timeout
        new_run = partial(TurnRun, store, pool, budget, prompts, router, toolbox, recorder, redactor, words, timeout)
        outages = self._api.outages
        self._queue = queue = TurnQueue(
            store, self._chat, pool, budget, self._gate.tool_approval, new_run, file, words, outages
        )
        self._retention = Retention(store, pool, queue, file.keep_text_for)
        self._reception = Reception(
            store,
            self._gate.access,
            queue,
            Controls(store, queue, self._retention, self._gate.kept_files, words),
            words,
        )
        self._lanes += [self._reception.lanes, queue.lanes]

    def _build_intake(self, events: Events) -> Transport:
        store, api, gate, features, words = self.store, self._api, self._gate, self.features, self._words
        home = Home(api, store, gate, features.home, self._chat.link, words)
        commands = Commands(gate.access, {**features.verbs, "approvals": Verb(home.list_approvals)}, words)
        acknowledger = Acknowledger(store, api, home, words, self._recorder)
        holder = EventHolder(store, api, self._me, events, words)
        self._lanes += [acknowledger.lanes, acknowledger.holder.lanes, holder.lanes, home.lanes]
        app = bolt_app(
            api, self._me, store, acknowledger, events, holder, home, gate, commands, features.buttons, features.forms
        )
        return Transport(app, api, self._file.http, events.reconnected)

    async def _serve(self, group: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        store = self.store
        cards = self._assembly.cards()
        sender = OutboxSender(self._chat.poster, store, cards, AGENT_SCOPE in self._me.scopes, self._words)
        events = Events(self._reception, store, self._api, self._me, self._recorder)
        transport = self._build_intake(events)
        self._gate.cards.redraw_pending()
        self._lanes += [sender.lanes, events.lanes]
        failures = [sender.failures, *(lanes.failures for lanes in self._lanes)]
        health = Health(store, self._api.outages, self._api.try_token, failures, events.reconnected)
        await self._monitor(stack, transport, health)
        self._recorder.start(self.settings, self._me.user, store, self._config.job_tools)
        if not await self._load_tools():
            log.warning("AxonX is not reachable. Messages will wait until it is")
            group.create_task(retried(self._load_tools_if_up))
        group.create_task(health.run())
        for lanes in self._lanes:
            group.create_task(lanes.run())
        group.create_task(self._pool.run())
        group.create_task(self._learn_machines())
        group.create_task(self._retention.run())
        async with transport.open():
            log.info("Ready")
            self.ready.set()
            await self._stopping.wait()
        log.info("Stopping. Turns get %.0f s to finish, and the rest stays queued", GRACE_SECONDS)
        await asyncio.gather(self._queue.lanes.drain(GRACE_SECONDS), self._gate.executor.lanes.drain(GRACE_SECONDS))
        await sender.lanes.drain(2)

    async def _monitor(self, stack: AsyncExitStack, transport: Transport, health: Health) -> None:
        app = monitor_app(self.store, {"slack": transport.is_connected, "axonx": self._service.is_up}, health)
        try:
            await stack.enter_async_context(listening(app, self._file.monitor, "monitor.port"))
        except SetupError as error:
            if "monitor" in self._file.model_fields_set:
                raise
            log.warning("No health or metrics routes. %s", error)

    async def _load_tools(self) -> bool:
        try:
            await compatibility.check_service(self._service)
            jobs = await self._service.catalog()
        except (ErrorAnswer, Unauthorized) as error:
            raise SetupError(f"AXONX_URL: {error}") from error
        except ServiceError:
            return False
        tools = self._toolbox.tools = self._assembly.tools(jobs, self._config.job_tools)
        if AGENT_CHAT in self._config.job_tools:
            depth = self.settings.axonx.max_depth
            tools[AGENT_CHAT] = AgentChat(jobs[AGENT_CHAT], self.store, self._pool, self._budget, self._toolbox, depth)
        await self._pool.start([tool.spec for tool in tools.values()])
        return True

    async def _learn_machines(self) -> None:
        """Lists the machines ahead of the first form, which could not wait while AxonX probes a machine that hangs."""
        with suppress(ServiceError):
            await self._service.targets()
            await compatibility.check_targets(self._service)

    async def _load_tools_if_up(self) -> None:
        if not await self._load_tools():
            raise RetryAfter(1)
