"""Checks a set-up from end to end without changing it. Each failure names the setting and the fix."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from axonx_bot.actions.patterns import ANYTHING, matches
from axonx_bot.actions.schemas import fields
from axonx_bot.agent import AgentComponent, AgentConfig, Broken, Listener, Prompt, Session, ToolSpec, agent_config
from axonx_bot.assembly import Assembly
from axonx_bot.conversation.router import open_runbooks, try_classifier
from axonx_bot.doctor.channel import try_channel
from axonx_bot.doctor.trial_thread import scratch_bot
from axonx_bot.gate.access import LookupFailed
from axonx_bot.ops.recording import Recorder
from axonx_bot.service import ErrorAnswer, Service, ServiceError, Unauthorized, compatibility, connect
from axonx_bot.service.client import CALL_SECONDS
from axonx_bot.service.launcher import TOKEN_FILE
from axonx_bot.service.plugins import lack, plugins_on
from axonx_bot.settings import Settings
from axonx_bot.slack.api import AGENT_SCOPE, SCOPES, Api, Identity, open_api
from axonx_bot.slack.directory import SlackDirectory
from axonx_bot.store import Store
from axonx_bot.support.clock import Clock
from axonx_bot.support.errors import SetupError
from axonx_bot.support.slack_ids import is_direct, is_group

MODEL_SECONDS = 90
NO_APPROVERS = "approvals.approvers is empty, so people approve their own requests unless a rule names approvers"
MODEL_SETTINGS = "check CLAUDE_CODE_API_KEY, CLAUDE_CODE_BASE_URL and CLAUDE_CODE_MODEL_NAME"


class Doctor:
    def __init__(self, settings: Settings, say: Callable[[str], None]) -> None:
        self._settings, self._say, self._redactor = settings, say, settings.redactor()
        self.failures = 0

    async def run(self, channel: str | None = None) -> None:
        """A check that needs what an earlier one failed to give is left out."""
        config = component = me = None
        async with AsyncExitStack() as stack:
            with self._checking("Settings"):
                config = agent_config(self._settings)
                open_runbooks(self._settings, config)
                component = await stack.enter_async_context(AgentComponent(self._settings, config))
                alone = "" if self._settings.file.approvals.approvers else f"; {NO_APPROVERS}"
                self._report("ok", "Settings", f"valid{alone}")
            with self._checking("Database"):
                self._database()
            with self._checking("Slack"):
                api = await stack.enter_async_context(open_api(self._settings.slack, clock := Clock()))
                me = await self._slack(api)
                if clock.problem():
                    self._report("FAIL", "Clock", "this host's differs from Slack's by over five minutes; set it")
            tools: list[ToolSpec] = []
            with self._checking("AxonX"):
                service = await stack.enter_async_context(
                    connect(self._without_restart(), self._redactor, self._is_sending)
                )
                in_english = replace(self._settings, axonx=replace(self._settings.axonx, language="en"))
                tools = await self._axonx(
                    await stack.enter_async_context(scratch_bot(in_english, service=service)), config
                )
            if component:
                with self._checking("Model"):
                    await self._model(component, tools)
            if config and self._settings.file.routes:
                with self._checking("Classifier"):
                    if label := await try_classifier(self._settings, config):
                        self._report("ok", "Classifier", f"labels an example as {label}")
                    else:
                        self._report("note", "Classifier", "answers, but with no label; try another classifier_model")
            if channel and me:
                with self._checking("Channel"):
                    await self._channel(api, me, channel)

    def _database(self) -> None:
        path = self._settings.database
        if not os.access(next(place for place in (path, *path.parents) if place.exists()), os.W_OK):
            raise SetupError(f"AXONX_WORKSPACE_DIR: this user cannot write {path}")
        if not path.exists():
            return self._report("ok", "Database", "none yet; the first start makes it")
        with Store.read_only(path) as store:
            if not store.is_sound():
                raise SetupError(f"{path} is damaged; restore it from a backup")
            if store.is_disk_full():
                raise SetupError(f"{path} is sound, but its disk is full; free some space")
        return self._report("ok", "Database", "sound, and in use by a bot" if Store.is_held(path) else "sound")

    async def _slack(self, api: Api) -> Identity | None:
        me = None
        with self._checking("Slack bot token"):
            me = await api.identify()
            self._report("ok", "Slack bot token", f"{me.user} in {me.team}")
            with self._checking("Slack scopes"):
                self._scopes(me)
                with self._checking("People"):
                    await self._people(api, me)
        if not api.settings.app_token:
            self._report("note", "Slack app token", "none, so HTTP mode; only Slack can try the signing secret")
            return me
        with self._checking("Slack app token"):
            await api.check_app_token()
            self._report("ok", "Slack app token", "opens a socket")
        return me

    async def _channel(self, api: Api, me: Identity, channel: str) -> None:
        allowed = self._settings.file.access.channels
        if allowed and channel not in allowed and not is_direct(channel):
            self._report("note", "Channel", "not in access.channels, so the bot will refuse people there")
        await try_channel(api, me, self._settings, channel, self._report)

    def _scopes(self, me: Identity) -> None:
        if missing := [f"{scope} (to {use})" for scope, use in SCOPES.items() if scope not in me.scopes]:
            raise SetupError(f"SLACK_BOT_TOKEN lacks {', '.join(missing)}; add to the app, then reinstall it")
        off = f"; without the Agents feature and its scope {AGENT_SCOPE}, threads get no status or Stop button"
        self._report("ok", "Slack scopes", f"all granted{'' if AGENT_SCOPE in me.scopes else off}")

    async def _people(self, api: Api, me: Identity) -> None:
        file = self._settings.file
        listed = {"access.users": file.access.users, "approvals.approvers": file.approvals.approvers}
        listed |= {f"approvals.rules[{at}].approvers": rule.approvers for at, rule in enumerate(file.approvals.rules)}
        directory = SlackDirectory(api, me, Recorder(None, self._redactor))
        for setting, who in ((setting, who) for setting, people in listed.items() for who in people):
            try:
                await (directory.members(who, 60) if is_group(who) else directory.person(who))
            except LookupFailed as error:
                raise SetupError(f"{setting}: Slack does not know {who} ({error}); correct the ID") from error

    def _is_sending(self) -> bool:
        try:
            with Store.read_only(self._settings.database) as store:
                return store.steps.any_unanswered()
        except SetupError:
            return False

    def _without_restart(self) -> Settings:
        """A running bot's own service is used as anyone's would be, so that it is not stopped afterwards."""
        settings = self._settings
        if "AXONX_URL" in settings.environment or not Store.is_held(settings.database):
            return settings
        token = settings.axonx.token or (settings.state_folder / TOKEN_FILE).read_text().strip()
        environment = {**settings.environment, "AXONX_URL": f"http://127.0.0.1:{settings.axonx.port}"}
        return replace(settings, environment=environment, axonx=replace(settings.axonx, token=token))

    async def _axonx(self, bot: Assembly, config: AgentConfig | None) -> list[ToolSpec]:
        service = bot.context.service
        try:
            if mismatch := await compatibility.mismatch(service, ""):
                self._report("FAIL", "AxonX", mismatch.message)
                if mismatch.is_hopeless or "status" not in await service.catalog():
                    return []
            catalog = await service.catalog()
            tools = [tool.spec for tool in bot.tools(catalog, config.job_tools).values()] if config else []
            if not mismatch:
                self._report("ok", "AxonX", f"answers and fits, with {len(catalog)} Jobs")
            await self._targets(service)
            await self._own_tasks(service)
            is_shared = await self._shares_workspace(service)
            await self._rules(service, [job for kind in bot.context.gate.kinds for job in kind.rule_jobs])
            for check in bot.features.checks.values():
                for finding in await check():
                    self._report(*finding)
        except (ErrorAnswer, Unauthorized) as error:
            raise SetupError(str(error)) from error
        except ServiceError as error:
            raise SetupError(f"{error}; check AXONX_URL, and that the service runs") from error
        if is_shared:
            self._report("ok", "Workspace", "shared with the service, so Studio lists the threads")
        else:
            self._report("note", "Workspace", "not the service's; set AXONX_WORKSPACE_DIR to see threads in Studio")
        return tools

    async def _targets(self, service: Service) -> None:
        for target, found in (await compatibility.mismatches_of_targets(service)).items():
            if isinstance(found, compatibility.Mismatch):
                self._report("FAIL", f"Target {target}", found.message)
            else:
                self._report(
                    "note" if found else "ok", f"Target {target}", f"not checked: {found}" if found else "fits"
                )

    async def _own_tasks(self, service: Service) -> None:
        """A machine that gives no answer, or has a clash, has been named above."""
        for target, found in (await service.on_every_machine(partial(plugins_on, service))).items():
            if isinstance(found, list) and (lacking := lack(found)):
                self._report("note", f"Target {target}" if target else "AxonX", lacking)

    async def _rules(self, service: Service, other_jobs: list[str]) -> None:
        """A misspelt name makes a rule that never applies. It is only a note, since a tool or a target may have it."""
        rules, catalog = self._settings.file.approvals.rules, await service.catalog()
        schemas = [job.input_schema for job in catalog.values()]
        if rules and "list_installed_task_definitions" in catalog:
            schemas += [task.input_schema for task in await service.definitions("", CALL_SECONDS, with_schemas=True)]
        inputs = {name: ANYTHING for schema in schemas for name in fields(schema)}
        for at, rule in enumerate(rules):
            if not matches(rule.match.job, [*catalog, *other_jobs]):
                self._report("note", f"approvals.rules[{at}]", f"no Job here is called {rule.match.job}")
            elif unknown := [name for name in rule.match.arguments if not matches({name: "*"}, inputs)]:
                self._report("note", f"approvals.rules[{at}]", f"no Job or Task here takes {', '.join(unknown)}")

    async def _shares_workspace(self, service: Service) -> bool:
        try:
            with tempfile.TemporaryDirectory(prefix="doctor-", dir=self._settings.axonx.workspace) as marker:
                await service.call("list_entries", {"path": Path(marker).name})
        except (ErrorAnswer, OSError):
            return False
        return True

    async def _model(self, component: AgentComponent, tools: list[ToolSpec]) -> None:
        """The model sees the real tools, so that it checks their schemas, but with no turn behind them none can run."""
        session = Session(component, None, tools, MODEL_SECONDS)
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                await session.connect()
                result = await session.ask(Prompt("This is a health check. Reply with one word."), None, Listener())
        except (Broken, TimeoutError) as error:
            raise SetupError(f"no answer ({error or 'timed out'}); {MODEL_SETTINGS}") from error
        finally:
            await session.close()
            component.delete(session.id)
        if result.failure:
            raise SetupError(f"{result.error}; {MODEL_SETTINGS}")
        self._report("ok", "Model", "answers")

    @contextmanager
    def _checking(self, what: str) -> Iterator[None]:
        try:
            yield
        except (SetupError, OSError) as error:
            self._report("FAIL", what, str(error))

    def _report(self, verdict: str, what: str, text: str) -> None:
        self.failures += verdict == "FAIL"
        self._say(f"{verdict:<5}{what}: {' '.join(self._redactor.credentials(text).split())}")
