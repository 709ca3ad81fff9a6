"""Puts the features together with the core that they need. The bot and `doctor` both start from here."""

from collections.abc import Mapping, Sequence

from axonx_bot.actions import Preparer, PrivatePaths, Resources
from axonx_bot.actions.attachments import StoredFiles
from axonx_bot.agent import Pool
from axonx_bot.agent.config import WHERE
from axonx_bot.conversation.tools.agent_chat import AGENT_CHAT
from axonx_bot.conversation.tools.ask_human import AskHuman
from axonx_bot.conversation.tools.jobs import READ_ONLY, GatedJob, ReadJob
from axonx_bot.conversation.tools.tool import Tool
from axonx_bot.features import Context, Feature, FeatureModule
from axonx_bot.gate import Gate
from axonx_bot.runs.index import RunIndex
from axonx_bot.runs.runs import Runs
from axonx_bot.service import Job, Service
from axonx_bot.settings import Settings
from axonx_bot.slack.chat import SlackChat
from axonx_bot.slack.output.sender import CardDrawers
from axonx_bot.slack.threads import CommandThreads
from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind
from axonx_bot.support.errors import SetupError
from axonx_bot.support.redaction import Redactor
from axonx_bot.wording import Words


class Assembly:
    def __init__(
        self,
        modules: Sequence[FeatureModule],
        settings: Settings,
        store: Store,
        service: Service,
        slack: SlackChat,
        private: PrivatePaths,
        redactor: Redactor,
        pool: Pool | None = None,
    ) -> None:
        words = Words(settings.axonx.language)
        resources = Resources(service, StoredFiles(settings.state_folder / "files"), words)
        index = RunIndex(store, service, redactor)
        runs = Runs(store, service, index, settings, redactor, words)
        preparer = Preparer(resources, private, redactor, runs.resolve_arguments)
        gate = Gate(settings, store, preparer, slack.directory, slack.link, slack, redactor)
        threads = CommandThreads(store, slack.poster, gate, words)
        self.context = Context(settings, store, service, runs, index, gate, slack, threads, redactor, words, pool=pool)
        self.features = Feature()
        for module in modules:
            self.features |= module.setup(self.context)
        for kind in self.features.kinds:
            gate.kinds.add(kind)
        self._private = private

    def cards(self) -> CardDrawers:
        cards, requests = self.context.gate.cards, self.context.store.requests
        return {
            Kind.REQUEST: lambda number: cards.draw(requests.get(number)),
            Kind.COPY: lambda number: cards.draw(requests.get(number), is_copy=True),
            **self.features.cards,
        }

    def tools(self, catalog: Mapping[str, Job], job_tools: Sequence[str]) -> dict[str, Tool]:
        """Gives every tool but `agent_chat`. All threads get the same ones, and a route narrows them at each call."""
        context = self.context
        if missing := [name for name in job_tools if name not in catalog]:
            raise SetupError(f"{WHERE}.job_tools: the AxonX service has no Job named {missing[0]}")
        tools: list[Tool] = [
            ReadJob(catalog[name], context.service, context.runs, self._private, context.redactor, context.words)
            if name in READ_ONLY
            else GatedJob(catalog[name], context.gate)
            for name in job_tools
            if name != AGENT_CHAT
        ]
        if any(route.escalate_to for route in context.settings.file.routes.values()):
            tools.append(AskHuman(context.store, context.redactor, context.words))
        tools += [tool for tool in self.features.tools if tool.job is None or tool.job in job_tools]
        return {tool.spec.name: tool for tool in tools}
