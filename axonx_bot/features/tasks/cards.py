"""Draws a run: on the card of the request that started it, on a card of its own if it is only watched, and on Home."""

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum

from axonx_bot.actions.submit import with_pinned_sources
from axonx_bot.actions.typed_text import with_edits
from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block, Drawing, code, mention
from axonx_bot.features import Context
from axonx_bot.features.tasks.forms import input_boxes
from axonx_bot.features.tasks.lost_runs import GIVE_UP, GIVE_UP_WATCH, can_give_up
from axonx_bot.gate.kinds import Asker, Card
from axonx_bot.gate.one_action import OneAction
from axonx_bot.runs.changed_inputs import changed_inputs, inputs_line
from axonx_bot.runs.studio import task_link
from axonx_bot.service import RunRef
from axonx_bot.slack.home import HomeSection
from axonx_bot.store.requests import Content, Request
from axonx_bot.store.runs import Progress, Run, RunState
from axonx_bot.store.steps import NewStep, StepState
from axonx_bot.wording import Words


class TaskButton(StrEnum):
    LOG = "log"
    CANCEL = "cancel"
    AGAIN = "again"
    CORRECT = "correct"


class TaskKind(OneAction):
    """A request for one action can be edited, and its card goes on as the live card of the Task that it started."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.redactor, context.words)
        self._gate, self._runs = context.gate, RunCards(context)

    def card(self, request: Request, is_copy: bool) -> Card:
        card = super().card(request, is_copy)
        if is_copy:
            return card
        if can_give_up(request):
            card = replace(card, buttons={GIVE_UP: ""})
        if run := request.runs.get(request.steps[0].id):
            return replace(card, outcome=card.outcome + self._runs.draw(run), buttons={**_buttons(run), **card.buttons})
        return replace(card, buttons={TaskButton.CORRECT: ""}) if can_be_corrected(request) else card

    def is_editable(self, request: Request) -> bool:
        return request.action.is_editable

    def edit_form(self, request: Request) -> list[Block]:
        note = blocks.small_plain(self._words("form.edit_note"))
        return [note, *input_boxes(request.action, self._redactor, self._words)]

    async def edited(self, request: Request, boxes: Mapping[str, str], asker: Asker) -> Content | None:
        old = request.action
        if (arguments := with_edits(old.arguments, old.schema, boxes)) == old.arguments:
            return None
        draft = await self._gate.preparer.draft(old.job, old.target, with_pinned_sources(arguments, old))
        return Content([NewStep((await self._gate.maker.prepared(draft, asker)).as_edit_of(old))])


class RunCards:
    def __init__(self, context: Context) -> None:
        self._studio_url, self._words = context.settings.file.studio_url, context.words
        self._cards = context.gate.cards

    def watch(self, run: Run) -> Drawing:
        title = self._words("card.watching", user=self._cards.with_app_names(mention(run.requester)))
        buttons = [blocks.button(action, value, self._words) for action, value in _buttons(run).items()]
        return title, [blocks.markup(title), *self.draw(run), *blocks.actions(buttons)]

    def draw(self, run: Run) -> list[Block]:
        drawn = run_blocks(run.short_name, run.ref, run.state, run.progress, self._words)
        if run.progress.replaced_inputs:
            drawn.insert(0, blocks.plain(self._words("card.replaced_inputs", inputs=run.progress.replaced_inputs)))
        if not _is_gone(run) and (address := task_link(self._studio_url, run.ref)):
            drawn.append(blocks.small_link(address, self._words("report.card_studio")))
        return drawn


class RunningTasks(HomeSection):
    """Lists a person's Tasks on Home. One that ends while Home is open stays, and shows how it ended."""

    title = "home.tasks"

    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words

    def version(self) -> object:
        return self._store.runs.versions()

    def rows(self, user: str, since: float) -> list[str]:
        return [self._row(run) for run in self._store.runs.active_since(user, since)]

    def _row(self, run: Run) -> str:
        store = self._store
        address = self._context.slack.link(
            store.threads.get(run.thread_id), store.outbox.card_ts(run.thread_id, *run.card)
        )
        action = store.steps.get(run.step_id).action if run.step_id else None
        inputs = inputs_line(changed_inputs(action.arguments, action.schema), self._context.redactor) if action else ""
        line = with_inputs(run_line(run.short_name, run.task_id, run.target, run.state, self._words), inputs)
        return f"{line} · <{address}|{self._words('home.open')}>"


def can_be_corrected(request: Request) -> bool:
    return request.kind == TaskKind.name and request.status is StepState.FAILED and request.action.is_editable


def run_blocks(name: str, run: RunRef, state: RunState, progress: Progress, words: Words) -> list[Block]:
    line = run_line(name, run.task_id, run.target, state, words)
    if progress.seconds is not None and (progress.seconds or state.has_ended):
        line += f" · {_duration(progress.seconds, words)}"
    drawn = [blocks.markup(line)]
    if progress.step:
        step = words("card.step", step=progress.step)
        drawn.append(blocks.small_plain(f"{step} · {progress.metrics}" if progress.metrics else step))
    return drawn + [blocks.preformatted(text) for text in (progress.error, progress.log_tail, progress.outputs) if text]


def run_line(name: str, task_id: str, machine: str, state: RunState, words: Words) -> str:
    line = f"{name} · {words(f'state.{state}')} · {code(task_id)}"
    return f"{line} · {code(machine)}" if machine else line


def with_inputs(line: str, inputs: str) -> str:
    return f"{line} · {code(inputs)}" if inputs else line


def _duration(seconds: int, words: Words) -> str:
    if seconds < 60:
        return words("time.seconds", seconds=seconds)
    hours, minutes = divmod(seconds // 60, 60)
    return words("time.hours" if hours else "time.minutes", hours=hours, minutes=minutes)


def _buttons(run: Run) -> dict[str, str]:
    """A run's buttons carry the number of its row."""
    offered = {
        TaskButton.LOG: not _is_gone(run),
        TaskButton.AGAIN: run.state.has_ended,
        TaskButton.CANCEL: not run.state.has_ended and run.progress.can_cancel,
        GIVE_UP_WATCH: run.state.is_out_of_sight and not run.request_id,
    }
    return {action: str(run.id) for action, is_offered in offered.items() if is_offered}


def _is_gone(run: Run) -> bool:
    return run.state in (RunState.REPLACED, RunState.DELETED)
