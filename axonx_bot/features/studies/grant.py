"""Says what a study's approval covers: its steps once, trials within the bounds and the budget, and one opening."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from axonx_bot.features import Context
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.studies.figures import best
from axonx_bot.features.studies.settings import PART, STUDY, TRIAL, File
from axonx_bot.features.studies.store import Ending, Studies, Study, StudyState, Trial, Trials, TrialState
from axonx_bot.features.studies.template import Template
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import NewStep
from axonx_bot.support.refusals import Refusal

OPENING_SECONDS = 7 * 86400
"""The deadline is the search's. The run on the whole period may wait this long for its machine."""


class Approved:
    """This is one approved study. Its rows are read anew each time, since Stop can change them during any `await`."""

    def __init__(self, context: Context, id: int) -> None:
        self.context, self.store, self.id = context, context.store, id
        self.approval = self.store.requests.get(id)
        self.template = Template(self.approval)
        self.terms, limits = self.template.terms, context.file(File).studies
        self.max_trials = min(self.terms.max_trials, limits.max_trials)
        self.max_cost = min(self.terms.max_cost, limits.max_cost)

    @property
    def row(self) -> Study:
        return Studies(self.store).get(self.id)

    @property
    def trials(self) -> list[Trial]:
        return Trials(self.store).of_study(self.id)

    @property
    def candidate(self) -> Trial | None:
        """Gives the agent's choice, or else the trial with the best t-value."""
        trials, chosen = self.trials, self.row.chosen
        return trials[chosen - 1] if chosen else best(trials)

    @property
    def is_late(self) -> bool:
        return self.row.ends_at <= self.store.now() and self.store.clock.is_trusted()

    @property
    def holdout(self) -> Request | None:
        number = self.row.holdout_request
        return self.store.requests.get(number) if number else None

    def redraw(self, *, urgent: bool = True) -> None:
        self.store.outbox.redraw_card(self.approval.thread_id, self.id, urgent=urgent)

    def audit(self, event: str, user: str = "", detail: str = "") -> None:
        self.store.audit.add_for_action(event, self.approval, self.template.studying, user, detail)

    def note_trouble(self, trouble: str) -> None:
        if Studies(self.store).set_trouble(self.id, trouble):
            self.redraw(urgent=False)

    def end_search(self, ending: Ending, chosen: int | None = None) -> None:
        with self.store.write(durable=True):
            if Studies(self.store).end_search(self.id, ending, chosen):
                self.audit("search_ended", detail=ending)
                self.redraw(urgent=False)

    def cut_short(self, *, reason: str = "", user: str = "") -> bool:
        """Nothing more is sent, so a holdout that is still sealed stays so. Tasks that have started run on."""
        with self.store.write(durable=True):
            ending = Ending.STOPPED if user else Ending.HALTED
            if not Studies(self.store).cut_short(self.id, ending, reason=reason, user=user):
                return False
            self.context.gate.grants.call_off_parts(self.approval, user)
            self.audit("study_stopped" if user else "study_halted", user, reason)
            self.redraw()
        return True


class _Part(ABC):
    """Each subclass is a Grant for one part of a study."""

    def __init__(self, study: Approved) -> None:
        self._study, self._store, self._grants = study, study.store, study.context.gate.grants
        self.approval = study.approval

    @property
    def ends_at(self) -> float:
        return self._study.row.ends_at

    @abstractmethod
    def draft(self) -> Content: ...

    @abstractmethod
    def may_begin(self) -> bool: ...

    @abstractmethod
    def record(self, spent: Request) -> None: ...

    def covers(self, draft: Content) -> bool:
        return not self._study.row.is_cut_short and self.may_begin() and draft == self.draft()

    async def check(self) -> None:
        """Refuses what today's policy does not allow. It raises LookupFailed if Slack is silent."""
        context, draft = self._study.context, self.draft()
        await self._grants.check_owner(self)
        for action in draft.actions:
            context.gate.policy.check(action, context.words)
        await self._grants.check_votes(self, draft)

    def spend(self) -> Request:
        return self._grants.spend(self, self.draft(), self.approval.thread_id)


class Steps(_Part):
    def draft(self) -> Content:
        steps = [NewStep(step.action, step.name, step.swept, step.waits_for) for step in self.approval.steps[:-1]]
        return Content(steps, PART, max_parallel=self.approval.max_parallel)

    def may_begin(self) -> bool:
        return self._study.row.steps_request is None

    def record(self, spent: Request) -> None:
        Studies(self._store).set_steps_request(self._study.id, spent.id)


class Batch(_Part):
    """These trials take the numbers after those that the study had when this was made."""

    def __init__(self, study: Approved, choices: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(study)
        self.numbered = dict(enumerate(choices, start=len(study.trials) + 1))

    def draft(self) -> Content:
        template, runs = self._study.template, self._study.row.data.runs
        steps = [NewStep(template.trial(number, one, runs), TRIAL, dict(one)) for number, one in self.numbered.items()]
        return Content(steps, PART, max_parallel=self.approval.max_parallel)

    def may_begin(self) -> bool:
        study, bounds = self._study, self._study.template.bounds
        try:
            is_within = all(bounds.admit(one) == one for one in self.numbered.values())
        except Refusal:
            return False
        keys = [bounds.key(one) for one in (*(trial.inputs for trial in study.trials), *self.numbered.values())]
        has_room = len(set(keys)) == len(keys) == max(self.numbered) <= study.max_trials
        return is_within and has_room and study.row.state is StudyState.SEARCHING

    def record(self, spent: Request) -> None:
        for place, (number, one) in enumerate(self.numbered.items()):
            Trials(self._store).add(self._study.id, number, one, spent.id, place)


class Opening(_Part):
    """This runs the chosen trial on the whole period. The transaction that approves it also uses the holdout up."""

    def __init__(self, study: Approved, chosen: Trial) -> None:
        super().__init__(study)
        self._chosen = chosen

    @property
    def ends_at(self) -> float:
        return self._store.now() + OPENING_SECONDS

    def draft(self) -> Content:
        """It has a place of its own, so that trials which outlast the deadline cannot hold it back."""
        action = self._study.template.holdout(self._chosen.inputs, self._study.row.data.runs)
        return Content([NewStep(action, "holdout")], PART, max_parallel=self.approval.max_parallel + 1)

    def may_begin(self) -> bool:
        row, trials = self._study.row, self._study.trials
        is_over = row.state is StudyState.CLOSING and all(trial.state is not TrialState.RUNNING for trial in trials)
        return is_over and row.holdout_request is None and self._chosen in trials and bool(self._chosen.figures)

    def record(self, spent: Request) -> None:
        store, study, score = self._store, self._study, self._chosen.figures
        assert score
        Studies(store).open_holdout(study.id, self._chosen.number, spent.id)
        Holdouts(store).add(spent.id, study.terms.holdout_from, score.top_n, score.benchmark)
        study.audit("holdout_opened", detail=f"trial {self._chosen.number}")
        for request in store.requests.pending():
            if request.kind == STUDY:  # Its card counts the openings.
                store.outbox.redraw_card(request.thread_id, request.id, urgent=False)
