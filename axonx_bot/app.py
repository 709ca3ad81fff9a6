"""Builds the parts, and owns start-up, the root TaskGroup and shutdown."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from axonx_bot.actions import Preparer, PrivatePaths
from axonx_bot.agent import AgentComponent, Pool, agent_config
from axonx_bot.approvals import Access, Decisions, Ledger, Policy, RequestMaker
from axonx_bot.approvals.commanded import CommandRequests
from axonx_bot.approvals.notifying import ApproverNotices
from axonx_bot.conversation import Reception, Router, TurnQueue
from axonx_bot.conversation.context import ContextBudget
from axonx_bot.conversation.controls import Controls
from axonx_bot.conversation.forgetting import Forgetting
from axonx_bot.conversation.prompt import Prompts
from axonx_bot.conversation.run_search import RunSearch
from axonx_bot.conversation.toolbox import Toolbox
from axonx_bot.conversation.tools import catalog
from axonx_bot.conversation.turn import TurnRun
from axonx_bot.execution import Executor, HeldCalls, ObsoleteRequests
from axonx_bot.execution.plans import PlanButtons, PlanEndings, PlanMaker, SavedPlans
from axonx_bot.execution.schedules.schedule_buttons import ScheduleButtons
from axonx_bot.execution.schedules.scheduler import Scheduler
from axonx_bot.execution.schedules.triggers import Triggers
from axonx_bot.ops import metrics
from axonx_bot.ops.health import Health
from axonx_bot.ops.monitor import listening, monitor_app
from axonx_bot.ops.recording import Recorder
from axonx_bot.reports import Reports
from axonx_bot.reports.query_posts import QueryPosts
from axonx_bot.reports.table_queries import TableQueries
from axonx_bot.runs import Follower, RunButtons, TaskLogs, TaskQueries
from axonx_bot.runs.alerting import Alerting
from axonx_bot.runs.endings import Endings
from axonx_bot.runs.report_commands import ReportCommands
from axonx_bot.runs.watcher import Watcher
from axonx_bot.service import ErrorAnswer, ServiceError, connect, fit
from axonx_bot.settings import Settings
from axonx_bot.slack.api import open_api
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.intake.acknowledging import Acknowledger
from axonx_bot.slack.intake.clicks import Clicks
from axonx_bot.slack.intake.commands import Commands
from axonx_bot.slack.intake.events import Events
from axonx_bot.slack.intake.listeners import bolt_app
from axonx_bot.slack.intake.locked import waiting_for_database
from axonx_bot.slack.intake.transport import Transport
from axonx_bot.slack.links import message_link
from axonx_bot.slack.output.cards import Cards
from axonx_bot.slack.output.home import Home
from axonx_bot.slack.output.sender import OutboxSender
from axonx_bot.slack.output.thread_starter import SlackThreadStarter
from axonx_bot.slack.scopes import AGENT_SCOPE
from axonx_bot.slack.visibility import SlackVisibility
from axonx_bot.store import Store
from axonx_bot.support.errors import SetupError
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.workers import Lanes
from axonx_bot.wording import Words

log = logging.getLogger(__name__)

GRACE_SECONDS = 10.0


class _Worker(Protocol):
    @property
    def lanes(self) -> Lanes[Any]: ...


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
        """Until `stopping` is set. Raises SetupError if the bot cannot run as it is set up."""
        async with AsyncExitStack() as stack:
            await self._connect(stack)
            self._build_gate()
            self._build_runs()
            self._build_conversation()
            try:
                async with asyncio.TaskGroup() as group:
                    await self._serve(group, stack)
                    raise _Finished
            except ExceptionGroup as errors:
                if faults := [error for error in errors.exceptions if not isinstance(error, _Finished)]:
                    raise faults[0] from None

    def _add_workers(self, *workers: _Worker) -> None:
        self._lanes += [worker.lanes for worker in workers]

    async def _connect(self, stack: AsyncExitStack) -> None:
        """What is quick to check comes first, so that a mistake in a setting does not wait for AxonX to start."""
        settings, redactor = self.settings, self._redactor
        slack, self._config = settings.slack, agent_config(settings)
        self.store = store = stack.enter_context(Store.open(settings.database))
        store.audit.on_event = lambda event: metrics.approvals.labels(event).inc()
        component = await stack.enter_async_context(AgentComponent(settings, self._config))
        self._private = PrivatePaths(settings.axonx.workspace, component.private_folders)
        self._router = Router(settings, self._config, store, self._recorder)
        stack.push_async_callback(self._router.close)
        self._api = await stack.enter_async_context(open_api(slack))
        self._me = await self._api.identify()
        self._link = partial(message_link, self._me)
        if slack.app_token:
            await self._api.check_app_token()
        self._chat = SlackChat(self._api, self._me, store, redactor, self._recorder)
        self._pool = Pool(component, store, self._file)
        self._pool.end_survivors()
        self._service = await stack.enter_async_context(connect(settings, redactor, store.steps.any_unanswered))
        stack.push_async_callback(self._pool.close)

    def _build_gate(self) -> None:
        store, service, redactor, words = self.store, self._service, self._redactor, self._words
        self._access = access = Access(self._file.access, self._chat.directory)
        self._policy = policy = Policy(self._file, access)
        self._ledger = ledger = Ledger(store, words)
        self._preparer = preparer = Preparer(service, self._private, redactor, words)
        self._maker = maker = RequestMaker(
            store, ledger, preparer, policy, words, self._file.approvals.max_per_turn, self._file.approvals.notify
        )
        self._decisions = Decisions(store, ledger, maker, policy, access, words)
        self._executor = Executor(store, ledger, preparer, policy, service, redactor, words)
        self._plans = PlanMaker(store, preparer, maker, self._chat.directory, words, self._file.plans)
        self._held = HeldCalls(store, ledger, maker, self._executor, words)
        self._add_workers(
            self._executor,
            ObsoleteRequests(store, ledger, service, words),
            ApproverNotices(store, policy, self._link, words, self._file.approvals.notify),
            Scheduler(store, ledger, self._plans, policy, access, words, self._file.plans.max_schedule),
        )

    def _build_runs(self) -> None:
        store, service, redactor, words = self.store, self._service, self._redactor, self._words
        self._reports = Reports(service, redactor, words, self.settings.axonx.workspace, self._file.studio_url)
        self._logs = TaskLogs(service, redactor, words)
        endings = Endings(store, self._reports, self._logs, words, self._file.tasks.follow_up)
        self.follower = Follower(store, service, endings, redactor, words)
        alerting = Alerting(store, service, self._reports, self._logs, self._file, redactor, words)
        watcher = Watcher(store, service, [alerting, Triggers(store, words)])
        plan_endings = PlanEndings(store, service, self._reports, words, self._file.tasks.follow_up)
        self._add_workers(self.follower, alerting, watcher, plan_endings)
        self._lanes.append(self.follower.ending_lanes)

    def _build_conversation(self) -> None:
        store, pool, redactor, words, file = self.store, self._pool, self._redactor, self._words, self._file
        self._budget = budget = ContextBudget(store, pool, words, file.context.max_tokens)
        self._toolbox = toolbox = Toolbox(store, self._held, self._private, redactor, words, file.approvals.safe_tools)
        prompts = Prompts(store, self._chat, budget, words, file.context.keep_turns)
        router, recorder, timeout = self._router, self._recorder, file.turns.timeout
        new_run = partial(TurnRun, store, pool, budget, prompts, router, toolbox, recorder, redactor, words, timeout)
        outages = self._api.outages
        self._queue = queue = TurnQueue(store, self._chat, pool, budget, self._held, new_run, file, words, outages)
        self._forgetting = Forgetting(store, pool, queue, file.keep_text_for)
        self._reception = Reception(store, self._access, queue, Controls(store, queue, self._forgetting, words), words)
        self._add_workers(self._reception, queue)

    def _for_tools(self) -> Sequence[object]:
        """What a tool may name as a field."""
        directory, link = self._chat.directory, self._link
        visibility = SlackVisibility(self._api, self._me, directory)
        return [
            *(self.settings, self.store, self._redactor, self._words, self._service, self._private),
            *(self._maker, self._plans, self._pool, self._budget, self._toolbox),
            TableQueries(self._service, self.settings, self._redactor),
            QueryPosts(self.store, self._redactor, self._words),
            RunSearch(self.store, self._service, directory, visibility, link),
            *(self.follower, self._reports),
        ]

    def _build_intake(self, cards: Cards, events: Events) -> Transport:
        store, api, access, redactor, words = self.store, self._api, self._access, self._redactor, self._words
        home = Home(api, store, self._policy, access, cards, self._link, redactor, words)
        buttons = RunButtons(store, access, self._service, self._logs, self._preparer, self._maker, redactor, words)
        plan_buttons = PlanButtons(store, self._decisions, self._ledger, self._maker, self._plans, words)
        longest = self._file.plans.max_schedule
        schedule_buttons = ScheduleButtons(store, self._decisions, self._maker, self._plans, words, longest)
        clicks = Clicks(self._decisions, plan_buttons, schedule_buttons, buttons, redactor, words)
        queries = TaskQueries(store, self._service, self._logs, redactor, words)
        starter = SlackThreadStarter(self._chat.poster, words)
        requests = CommandRequests(store, self._preparer, self._maker, starter, words)
        reports = ReportCommands(store, queries, self._reports, starter, words)
        saved = SavedPlans(self._file.plans.saved, self._plans, requests, words)
        commands = Commands(access, queries, requests, reports, saved, home, redactor, words)
        acknowledger = Acknowledger(store, api, words, self._recorder)
        self._add_workers(acknowledger, home)
        app = bolt_app(api, self._me, acknowledger, events, clicks, commands, home)
        app.use(waiting_for_database(store))
        return Transport(app, api, self._file.http, events.reconnected)

    async def _serve(self, group: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        store = self.store
        cards = Cards(store, self._policy, self._redactor, self._words, self._file.studio_url, self._link)
        sender = OutboxSender(self._chat.poster, store, cards, AGENT_SCOPE in self._me.scopes, self._words)
        events = Events(self._reception, store, self._api, self._me, self._recorder)
        transport = self._build_intake(cards, events)
        self._ledger.redraw_pending()
        self._add_workers(sender, events)
        failures = [sender.failures, *(lanes.failures for lanes in self._lanes)]
        health = Health(store, self._api.outages, self._api.try_token, failures, events.reconnected)
        await self._monitor(stack, transport, health)
        self._recorder.start(self.settings, self._me.user, store, self._config.job_tools)
        if not await self._load_tools():
            log.warning("AxonX is not reachable. Messages will wait until it is")
            group.create_task(self._load_tools_when_up())
        group.create_task(health.run())
        for lanes in self._lanes:
            group.create_task(lanes.run())
        group.create_task(self._pool.run())
        group.create_task(self._learn_machines())
        group.create_task(self._forgetting.run())
        async with transport.open():
            log.info("Ready")
            self.ready.set()
            await self._stopping.wait()
        log.info("Stopping. Turns get %.0f s to finish, and the rest stays queued", GRACE_SECONDS)
        await asyncio.gather(self._queue.lanes.drain(GRACE_SECONDS), self._executor.lanes.drain(GRACE_SECONDS))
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
            await fit.check_service(self._service)
            jobs = await self._service.catalog()
        except ErrorAnswer as error:
            raise SetupError(f"AXONX_URL: {error}") from error
        except ServiceError:
            return False
        offered = catalog.offered(jobs, self._config.job_tools, self.settings)
        self._toolbox.tools = {spec.name: catalog.build(kind, spec, self._for_tools()) for kind, spec in offered}
        await self._pool.start([spec for _, spec in offered])
        return True

    async def _learn_machines(self) -> None:
        """Ahead of the first form, which could not wait while AxonX probes a machine that hangs."""
        with suppress(ServiceError):
            await self._service.targets()
            await fit.check_targets(self._service)

    async def _load_tools_when_up(self) -> None:
        while not await self._load_tools():  # noqa: ASYNC110 - there is nothing to wait on but the service itself
            await asyncio.sleep(1)
