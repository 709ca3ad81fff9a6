"""Runs a plan of axonx-bot.yaml from the slash command, with `step.input=value` laid over it."""

from collections.abc import Mapping

from axonx_bot.actions import Action
from axonx_bot.actions.schemas import from_texts
from axonx_bot.approvals.commanded import CommandRequests
from axonx_bot.execution.plans.plan_requests import PlanMaker
from axonx_bot.execution.plans.plan_text import swept_values
from axonx_bot.settings.plan_format import Plan, PlanStep
from axonx_bot.store.requests import Content
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import fold, literal
from axonx_bot.wording import Words


class SavedPlans:
    def __init__(self, saved: Mapping[str, Plan], plans: PlanMaker, commands: CommandRequests, words: Words) -> None:
        self._saved, self._plans, self._commands, self._words = saved, plans, commands, words

    async def run(
        self, user: str, channel: str, name: str, machine: str | None, overrides: Mapping[str, str]
    ) -> Refusal | None:
        """`machine` is for the steps that name none."""
        found = next((known for known in self._saved if fold(known) == fold(name)), None)
        if found is None:
            names = ", ".join(self._saved)
            return Refusal(self._words("plan.not_saved", names=names) if names else self._words("plan.none_saved"))
        placed = [step.model_copy(update={"target": step.target or machine or ""}) for step in self._saved[found].steps]
        plan, steps = self._saved[found].model_copy(update={"steps": tuple(placed)}), [step.name for step in placed]
        if bad := [key for key in overrides if key.partition(".")[0] not in steps or not key.partition(".")[2]]:
            return Refusal(self._words("plan.bad_override", key=literal(bad[0]), names=", ".join(steps)))

        async def content() -> Content | Refusal:
            drafts = await self._plans.drafts(plan)
            typed = tuple(typed_step(step, drafts[step.name], overrides) for step in plan.steps)
            whole = plan.model_copy(update={"steps": typed, "title": plan.title or found})
            made = await self._plans.content(whole, channel, None, (user,))
            return made if isinstance(made, Refusal) else self._plans.already_scheduled(made, channel) or made

        return await self._commands.in_new_thread(user, channel, "run", found, content)


def typed_step(step: PlanStep, draft: Action | Refusal, overrides: Mapping[str, str]) -> PlanStep:
    """The settings file and the command both give text, whose type only the Task's schema can tell."""
    schema = draft.schema if isinstance(draft, Action) else {}
    inputs = from_texts(step.inputs, schema, schema)
    sweep = {
        name: [from_texts({name: value}, schema, schema)[name] for value in values]
        for name, values in step.sweep.items()
    }
    for key, text in overrides.items():
        of_step, _, name = key.partition(".")
        if of_step == step.name and name in sweep:
            sweep[name] = swept_values(name, text, schema)
        elif of_step == step.name:
            inputs |= from_texts({name: text}, schema, schema)
    return step.model_copy(update={"inputs": inputs, "sweep": sweep})
