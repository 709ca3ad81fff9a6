"""Asks for a plan that was made from a recipe. It goes through the gate as any other plan does."""

from dataclasses import dataclass, replace

from axonx_bot.features import Context
from axonx_bot.features.plans.requests import PlanMaker, content_of
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.strategies.recipes import RecipeStep, attachments_of
from axonx_bot.features.strategies.subjects import Subject, shown_in
from axonx_bot.gate.kinds import Asker
from axonx_bot.service import ErrorAnswer
from axonx_bot.store.requests import Content
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal, shorten

_NO_FILE = "Workspace file does not exist"
"""AxonX answers this to `preview_file`. Any other refusal, such as for a link, leaves open whether the file exists."""


@dataclass(frozen=True)
class Proposal:
    context: Context
    subject: Subject
    plan: Plan
    maker: PlanMaker
    fingerprint: str
    note: str = ""
    """The person who asks should know this before they approve."""

    @property
    def draft(self) -> Content:
        return replace(content_of(self.plan), fingerprint=self.fingerprint)

    async def prepare(self, asker: Asker) -> Content:
        """Names everything that is missing at once, before there is a card."""
        recipe = shown_in(asker.channel, self.subject)
        faults = [f"{step.name}: {fault}" for step in recipe for fault in await self._faults(step)]
        try:
            content = await self.maker.new_content(self.plan, replace(asker, attachments=attachments_of(recipe)))
        except Refusal as refusal:
            faults.append(refusal.reason)
        if faults:
            raise Refusal("\n".join([self.context.words("strategy.cannot_run", name=self.subject.name), *faults]))
        return replace(content, fingerprint=self.fingerprint)

    async def _faults(self, step: RecipeStep) -> list[str]:
        words = self.context.words
        if step.withheld:
            return [words("strategy.withheld", inputs=", ".join(step.withheld))]
        faults = []
        for path in step.workspace_files:
            try:
                await self.context.service.preview(path, 0, 1, step.run.target)
            except ErrorAnswer as error:
                if _NO_FILE in str(error):
                    faults.append(words("strategy.no_file", file=literal(shorten(path, 200)), machine=step.run.machine))
        return faults
