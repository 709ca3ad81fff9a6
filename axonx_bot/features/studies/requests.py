"""Makes the request for a study, and gives the model a tool for it."""

from datetime import UTC, date, datetime
from functools import cached_property, partial
from hashlib import sha256

from axonx_bot.actions import Action
from axonx_bot.actions.schemas import fields
from axonx_bot.agent import ToolSpec
from axonx_bot.conversation.tools.tool import Caller
from axonx_bot.features import Context
from axonx_bot.features.plans.requests import PlanMaker, ProposingTool
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS
from axonx_bot.features.studies.bounds import Bounds
from axonx_bot.features.studies.settings import AS_OF_DATE, STUDY, TRIAL, File, StudySpec, Terms
from axonx_bot.features.studies.sources import period
from axonx_bot.features.studies.template import Template, as_input
from axonx_bot.gate.kinds import Asker
from axonx_bot.service import RunRef
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.slack_ids import is_app
from axonx_bot.support.text import literal

LONGEST_DAYS = 7


def study_refusal(faults: dict[str, str]) -> Refusal:
    """Each key of a study has a box in the Edit form, whose ID begins with a colon so that no step can have it."""
    reason = "\n".join(f"{key}: {fault}" for key, fault in faults.items())
    return Refusal(reason, {f":{key}": fault for key, fault in faults.items()})


class StudyMaker:
    def __init__(self, context: Context) -> None:
        self._context, self._gate, self._words = context, context.gate, context.words
        self.limits = context.file(File).studies
        self._plans = plans = PlanMaker(context)
        plans.limits = plans.limits.model_copy(update={"max_tasks": plans.limits.max_tasks + 1})  # One is the trial.

    async def propose(self, thread: Thread, turn_id: int, user: str, study: StudySpec) -> Request:
        spec = study.model_dump(mode="json")
        draft = Content((), STUDY, spec, fingerprint=sha256(literal(spec).encode()).hexdigest())
        prepare = partial(self.content, study, Asker.in_thread(thread, user))
        return await self._gate.maker.propose(thread, turn_id, user, draft, prepare)

    async def content(self, study: StudySpec, asker: Asker) -> Content:
        """Checks the steps and one trial as a plan would be, and then the policy against every trial in bounds."""
        words, today = self._words, datetime.fromtimestamp(self._context.store.now(), UTC).date()
        if is_app(asker.requesters[0]):
            raise words.refusal("study.by_app")
        self.check_on()
        self._gate.preparer.check_arguments(SubmitStudy.name, study.model_dump(mode="json"))
        study = study.with_plan(await self._plans.resolved(study.as_plan({})))
        blank = await self._gate.preparer.blank_submit(study.trial.task, study.trial.target)
        if blank.ref.task_type != "backtest" or AS_OF_DATE not in fields(blank.schema):
            raise words.refusal("study.no_backtest", task=literal(study.trial.task))
        bounds = self._checked(study, blank, today)
        example = bounds.example | {AS_OF_DATE: as_input(study.last_search_day, blank.schema)}
        steps = (await self._plans.content(study.as_plan(example), asker)).steps
        if sum(step.name == TRIAL for step in steps) > 1:
            raise words.refusal("study.swept_source")
        first_day, last_day = await self._period(steps[-1].action)
        self.check_period(study, first_day, last_day)
        added = {"max_cost": self.limits.max_cost, "asked_on": today, "data_until": last_day}
        terms = Terms.model_validate(study.model_dump() | added)
        content = Content(steps, STUDY, terms.model_dump(mode="json"), study.max_parallel)
        template = Template(content)
        await self._gate.maker.check(template.studying, asker)
        await self._gate.maker.check(template.every_run, asker)
        await self._context.index.catch_up("succeeded", "backtest")  # The card counts those that saw the holdout.
        return content

    def check_on(self) -> None:
        if not self.limits.max_trials:
            raise self._words.refusal("study.off")

    def check_period(self, study: StudySpec, first_day: date | None, last_day: date | None) -> None:
        if first_day and last_day and not first_day < study.holdout_from <= last_day:
            raise study_refusal({"holdout_from": self._words("study.outside_data", first=first_day, last=last_day)})
        if first_day and (study.holdout_from - first_day).days < LEAST_DAYS * 7 / 5:
            raise study_refusal({"holdout_from": self._words("study.short_search", first=first_day, days=LEAST_DAYS)})

    def _checked(self, study: StudySpec, blank: Action, today: date) -> Bounds:
        """Refuses with all the faults of the study's own keys at once."""
        words, faults = self._words, {}
        if study.max_trials > self.limits.max_trials:
            faults["max_trials"] = words("study.too_many", limit=self.limits.max_trials)
        if study.deadline > LONGEST_DAYS * 86400:
            faults["deadline"] = words("study.too_long", days=LONGEST_DAYS)
        if study.holdout_from >= today:
            faults["holdout_from"] = words("study.in_future")
        if AS_OF_DATE in study.trial.inputs:
            faults[TRIAL] = words("study.sets_as_of_date")
        try:
            bounds = Bounds(study.trial, blank.schema, words)
            bounds.check_examples()
        except Refusal as refusal:
            faults["vary"] = refusal.reason
        if faults:
            raise study_refusal(faults)
        return bounds

    async def _period(self, trial: Action) -> tuple[date | None, date | None]:
        runs = [RunRef(trial.target, one.task_id, one.run_id) for one in trial.sources if not one.is_awaited]
        return period([status for run in runs if (status := await self._context.service.status_of(run))])


class SubmitStudy(ProposingTool[StudySpec]):
    name = "submit_study"
    description = (
        "Propose a search for a signal. Another agent runs trials on dates before holdout_from, "
        "then code judges one on the rest."
    )
    arguments = StudySpec
    job = "submit"

    def __init__(self, context: Context, maker: StudyMaker) -> None:
        self._kinds, self._maker = context.gate.kinds, maker

    @cached_property
    def spec(self) -> ToolSpec:  # type: ignore[override]
        """The schema is written by hand, since the model's own would repeat a plan's in every request."""
        trial = (
            "{task: a backtest, sources: [steps or runs], inputs: {fixed}, "
            "vary: {input: 'any' (only a formula), {min, max} or [choices]}}"
        )
        properties = {
            "title": {"type": "string"},
            "goal": {"type": "string", "description": "All it is told. No results."},
            "steps": {"type": "array", "description": "As in submit_plan; run first."},
            "trial": {"type": "object", "description": trial},
            "holdout_from": {"type": "string", "description": "YYYY-MM-DD. Best leave 3 years."},
            "max_trials": {"type": "integer"},
            "max_parallel": {"type": "integer"},
            "deadline": {"type": "string", "default": "12h"},
        }
        required = [name for name, field in StudySpec.model_fields.items() if field.is_required()]
        schema = {"type": "object", "properties": properties, "required": required}
        return ToolSpec(self.name, self.description, schema, is_job=False)

    async def run(self, arguments: StudySpec, caller: Caller) -> str:
        request = await self._maker.propose(caller.thread, caller.turn.id, caller.turn.user, arguments)
        caller.trace.add("request", number=request.id, job=self.name)
        return self._kinds.describe_with_remarks(request)
