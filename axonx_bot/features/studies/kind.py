"""Gives the gate a study's card, its form, what the policy judges, and the description that the model reads."""

from collections.abc import Mapping
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block, mention
from axonx_bot.features import Context, tasks
from axonx_bot.features.plans.cards import every_argument
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.studies import cards
from axonx_bot.features.studies.forms import study_boxes, with_edits
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.requests import StudyMaker
from axonx_bot.features.studies.settings import PART, STUDY, Terms
from axonx_bot.features.studies.store import Studies, StudyState
from axonx_bot.features.studies.template import Studying, Template
from axonx_bot.features.tasks.lost_runs import GIVE_UP, can_give_up
from axonx_bot.gate.kinds import STATUSES, Asker, Card, RequestKind
from axonx_bot.gate.one_action import OneAction, default_blocks
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.steps import StepState
from axonx_bot.support.text import counted, literal

STOP = "stop_study"


def can_be_stopped(study: Approved) -> bool:
    row = study.row
    return row.state is not StudyState.ENDED and not row.is_cut_short and not cards.has_opened(study.holdout)


class StudyKind(RequestKind):
    name = STUDY
    edit_form_id = "edit_study"
    rule_jobs = (Studying.job,)
    has_own_ending = True
    is_grant = True

    def __init__(self, context: Context, maker: StudyMaker) -> None:
        self._context, self._store, self._words, self._maker = context, context.store, context.words, maker
        self._studies = Studies(context.store)

    def judged(self, content: Content) -> list[Action]:
        template = Template(content)
        return [*content.actions[:-1], template.every_run, template.studying]

    def shown(self, request: Request) -> list[Any]:
        return [*super().shown(request), request.spec]

    def subject(self, request: Request) -> str:
        return Terms.of(request).title or self._words("study.label")

    def labels(self, request: Request) -> list[str]:
        return [self._words("study.label"), Terms.of(request).title]

    def describe(self, request: Request) -> str:
        terms, row, status = Terms.of(request), self._studies.find(request.id), STATUSES[request.status]
        if row and row.state is StudyState.ENDED:
            status = f"has ended, with the verdict {row.verdict}" if row.verdict else "has ended without a verdict"
        elif request.status is StepState.STANDING:
            status += ". It runs by itself, its card shows how far it is, and it will post its result"
        what = f"a study of at most {counted(terms.max_trials, 'trial')}, {literal(terms.title)}"
        return f"Request {request.id} ({what}, with a holdout from {terms.holdout_from}) {status}."

    def card(self, request: Request, is_copy: bool) -> Card:
        terms, words = Terms.of(request), self._words
        what = words(
            "study.what", count=terms.max_trials, parallel=terms.max_parallel, user=mention(request.requesters[0])
        )
        if not self._studies.find(request.id):
            drawn, is_cut = cards.proposal(self._store, request, words)
            return Card(f"card.{request.status}", what, drawn, request.steps[0].error, is_cut=is_cut, has_details=True)
        study, parts = Approved(self._context, request.id), self._store.requests.open_parts(request.id)
        buttons = {STOP: ""} if can_be_stopped(study) else {}
        if not is_copy and (lost := next(filter(can_give_up, parts), None)):
            buttons[GIVE_UP] = self._context.gate.cards.button_value(lost)
        drawn, note = cards.board(study, words), study.row.trouble or self._delay(parts)
        return Card(_title(study), what, drawn, note, buttons=buttons, has_details=True)

    def details(self, request: Request) -> list[Block]:
        template, redactor, words = Template(request), self._context.redactor, self._words
        drawn = [*cards.goal_blocks(template.terms, words), cards.trial_heading(request, template, words)]
        for phrase, text in cards.trial_texts(template, words).items():
            drawn += [blocks.small_plain(words(phrase)), *blocks.long_preformatted(text)] if text else []
        drawn += default_blocks("\n".join(template.action.default_lines(redactor)), words)
        steps = template.terms.steps
        return drawn + (every_argument(request, Plan(steps=steps), redactor, words) if steps else [])

    def is_editable(self, request: Request) -> bool:
        return True

    def edit_form(self, request: Request) -> list[Block]:
        return study_boxes(request, self._context.redactor, self._words)

    async def edited(self, request: Request, boxes: Mapping[str, str], asker: Asker) -> Content | None:
        study = with_edits(request, boxes, self._words)
        return await self._maker.content(study, asker) if study else None

    def stands(self, request: Request) -> bool:
        return self._studies.get(request.id).state is not StudyState.ENDED

    def approved(self, request: Request) -> None:
        self._studies.start(request.id, Terms.of(request).deadline)

    def _delay(self, parts: list[Request]) -> str:
        steps = [step for part in parts for step in part.steps]
        if full := next((step.action.ref.machine for step in steps if step.is_queued), ""):
            return self._words("study.no_room", machine=full, limit=self._context.file(tasks.File).tasks.max_running)
        return next((step.delay for step in steps if step.delay), "")


class PartKind(OneAction):
    """A study's steps, each batch of its trials, and the opening of its holdout are requests of this kind."""

    name = PART
    has_own_ending = True
    is_part = True

    def __init__(self, context: Context) -> None:
        super().__init__(context.redactor, context.words)
        self.max_running = context.file(tasks.File).tasks.max_running

    def describe(self, request: Request) -> str:
        return f"The study of request {request.card_number} is running {counted(len(request.steps), 'Task')}."


def _title(study: Approved) -> str:
    row = study.row
    if row.is_cut_short:
        return "study.title_stopped" if row.stopped_by else "board.ended"
    return "board.succeeded" if row.state is StudyState.ENDED else "board.running"
