"""Draws when a schedule fires and how it stands, for its card and for lists."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from enum import StrEnum
from itertools import islice

import numpy as np

from axonx_bot.actions import Action
from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.arguments import whole_entries
from axonx_bot.blockkit.blocks import Block, code, mention
from axonx_bot.features import Context
from axonx_bot.features.plans.forms import MAX_HINT
from axonx_bot.features.plans.kind import PlanKind
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.schedules.conditions import (
    FIGURES,
    as_text,
    condition_from_text,
    first_check,
    noise_caution,
    phrases,
)
from axonx_bot.features.schedules.cron_words import in_words, warnings
from axonx_bot.features.schedules.grant import redraw_pending
from axonx_bot.features.schedules.requests import SCHEDULE, ScheduleMaker, Scheduling
from axonx_bot.features.schedules.settings import When, plan_of
from axonx_bot.features.schedules.store import MAX_BACKLOG, Firings, Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import DATE, ends_at, times_after
from axonx_bot.gate.kinds import STATUSES, Asker, Card
from axonx_bot.slack.home import HomeSection
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import StepState
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.text import counted, literal
from axonx_bot.wording import Words

MAX_LISTED = 8
MAX_READING = 800
FEW_CHECKS = 20
CONDITION_BOX = ":notify_if"
_STANDING = "was approved. It fires in other threads, and find_schedules shows its state"


class ScheduleButton(StrEnum):
    PAUSE = "pause"
    RESUME = "resume"
    END = "end"
    RENEW = "renew"


_BUTTONS = {
    ScheduleState.ACTIVE: [ScheduleButton.PAUSE, ScheduleButton.END],
    ScheduleState.PAUSED: [ScheduleButton.RESUME, ScheduleButton.END],
    ScheduleState.ENDED: [ScheduleButton.RENEW],
}
_TITLES = {
    ScheduleState.ACTIVE: "card.scheduled",
    ScheduleState.PAUSED: "schedule.title_paused",
    ScheduleState.ENDED: "schedule.title_ended",
    None: "schedule.title_renewed",
}


class ScheduleKind(PlanKind):
    name = SCHEDULE
    rule_jobs = (Scheduling.job,)
    is_grant = True

    def __init__(self, context: Context, plans: ScheduleMaker) -> None:
        super().__init__(context, plans)
        self._store, self._schedules, self._twins = context.store, Schedules(context.store), plans.twins

    def plan(self, request: Request) -> Plan:
        return plan_of(request)[0]

    def judged(self, content: Content) -> list[Action]:
        return [*content.actions, Scheduling.of(plan_of(content)[1])]

    def stands(self, request: Request) -> bool:
        schedule = self._schedules.of_request(request.id)
        return schedule is not None and schedule.state is not ScheduleState.ENDED

    def describe(self, request: Request) -> str:
        plan, when = plan_of(request)
        what = f"a plan of {counted(len(request.steps), 'Task')}, {literal(plan.title)}"
        status = _STANDING if request.status is StepState.STANDING else STATUSES[request.status]
        text = f"Request {request.id} ({what}, on the schedule {literal(Scheduling.of(when).arguments)}) {status}."
        english = Words("en")
        if when.cron:
            text += f" Its card gives the times as: {in_words(when.cron, english)}."
        return "\n".join([text, *_watching_lines(when, request.state is RequestState.PENDING, english)])

    def card(self, request: Request, is_copy: bool) -> Card:
        card, schedule = super().card(request, is_copy), self._schedules.of_request(request.id)
        offered = _BUTTONS[schedule.state] if schedule else []
        buttons: dict[str, str] = {action: "" for action in offered if not (is_copy and action is ScheduleButton.RENEW)}
        title = _TITLES[schedule.state if schedule else None] if request.status is StepState.STANDING else card.title
        body = card.body + schedule_blocks(self._store, request, self._words)
        if request.state is RequestState.PENDING and (warning := self._twins.warning(request)):
            body.append(blocks.markup(warning))
        return replace(card, title=title, body=body, buttons=buttons)

    def edit_form(self, request: Request) -> list[Block]:
        condition, words = plan_of(request)[1].notify_if, self._words
        typed = forms.text_input(as_text(condition) if condition else "", is_multiline=False)
        hint = blocks.plain_text(words("condition.hint", figures=", ".join(FIGURES)), MAX_HINT)
        box = forms.box(CONDITION_BOX, words("condition.label"), typed) | {"optional": True, "hint": hint}
        return [*super().edit_form(request), box]

    async def edited(self, request: Request, boxes: Mapping[str, str], asker: Asker) -> Content | None:
        old, when = plan_of(request)
        plan = old.model_copy(update={"schedule": self._with_condition(when, boxes.get(CONDITION_BOX))})
        content = await super().edited(replace(request, spec=plan.model_dump(mode="json")), boxes, asker)
        if content is None and plan != old:
            content = await self._plans.content(plan, asker)
        if content:
            self._twins.check(replace(content, continues=request.continues), asker.channel)
        return content

    def _with_condition(self, when: When, typed: str | None) -> When:
        if typed is None or (when.notify_if and typed == as_text(when.notify_if)):
            return when
        try:
            condition = condition_from_text(typed, self._words) if typed.strip() else None
        except Refusal as refusal:
            raise of_fields({CONDITION_BOX: refusal.reason}) from None
        return when.model_copy(update={"notify_if": condition})

    def repetition(self, request: Request) -> str:
        """A card can also outlive its schedule's last day, and must not then stand as approved."""
        if ends_at(when := plan_of(request)[1]) <= self._store.now():
            return self._words("schedule.lapsed", until=when.until)
        return self._twins.repetition(request, self._store.threads.get(request.thread_id).channel)

    def approved(self, request: Request) -> None:
        if old := self._schedules.renewed_by(request):
            self._schedules.renew(old, request.id)
            self._store.outbox.redraw_card(request.thread_id, old.request_id)
        else:
            self._schedules.start(request.id, plan_of(request)[1].after_task)
        redraw_pending(self._store)


class ScheduleList(HomeSection):
    """Lists the schedules that a person asked for or approved. In a channel, it lists that channel's too."""

    title = "home.schedules"

    def __init__(self, context: Context) -> None:
        self._store, self._cards, self._words = context.store, context.gate.cards, context.words
        self._schedules = Schedules(context.store)

    def version(self) -> object:
        return self._schedules.listed()

    def requests(self, user: str, channel: str = "") -> list[Request]:
        return [
            request
            for schedule in self._schedules.listed()
            if (request := self._store.requests.readable(schedule.request_id))
            if user in (*request.requesters, *request.votes)
            or self._store.threads.get(request.thread_id).channel == channel
        ]

    def entry(self, request: Request) -> list[Block]:
        schedule, value = self._schedules.of_request(request.id), self._cards.button_value(request, is_away=True)
        # A renewal's card goes to the thread, where nobody who pressed the button in a list would see it.
        offered = _BUTTONS[schedule.state] if schedule and schedule.state is not ScheduleState.ENDED else []
        buttons = blocks.actions([blocks.button(action, value, self._words) for action in offered])
        return [blocks.markup(self._cards.row(request)), *schedule_blocks(self._store, request, self._words), *buttons]

    def line(self, request: Request) -> str:
        schedule, row = self._schedules.of_request(request.id), self._cards.row(request)
        return f"{row} · {_state(schedule, self._words)}" if schedule else row

    def draw(self, user: str, channel: str) -> list[Block]:
        found = self.requests(user, channel)
        drawn = [blocks.header(self._words("schedule.heading"))]
        drawn += [block for request in found[:MAX_LISTED] for block in self.entry(request)]
        rest = [*map(self.line, found[MAX_LISTED:])]
        return drawn + (blocks.listing(rest, self._words) if rest or not found else [])


def schedule_blocks(store: Store, request: Request, words: Words) -> list[Block]:
    schedule, (_, when) = Schedules(store).of_request(request.id), plan_of(request)
    may_fire = request.state is RequestState.PENDING or bool(schedule and schedule.state is not ScheduleState.ENDED)
    lines = _when_lines(when, schedule, may_fire, words)
    is_ahead = request.state is RequestState.PENDING or (schedule and schedule.state is ScheduleState.ACTIVE)
    since = max(store.now(), schedule.fired_until if schedule else 0)
    if when.cron and is_ahead and (times := list(islice(times_after(when, since), 3))):
        lines.append(words("schedule.next", times=", ".join(map(blocks.date, times))))
    lines.append(words("schedule.until", time=blocks.date(ends_at(when) - 60)))
    lines += _watching_lines(when, request.state is RequestState.PENDING, words)
    if request.state is RequestState.PENDING:
        if old := Schedules(store).renewed_by(request):
            lines.append(words("schedule.replaces", number=old.request_id))
            if old.merges and when.after_task:
                lines.append(words("schedule.stops_merging", number=old.request_id))
        lines.append(words("schedule.covers", date=code(DATE)))
    elif request.state is RequestState.APPROVED:
        lines.append(_standing(store, schedule, words) if schedule else words("schedule.renewed"))
        if schedule and schedule.reading and when.notify_if:
            lines.append(blocks.escape(whole_entries(schedule.reading.split("\n"), "\n", MAX_READING)))
    drawn = blocks.long_markup("\n".join(lines))
    return [*drawn, blocks.small_plain(schedule.reason)] if schedule and schedule.reason else drawn


def _when_lines(when: When, schedule: Schedule | None, may_fire: bool, words: Words) -> list[str]:
    if when.cron:
        line = words("schedule.at_times", times=in_words(when.cron, words), zone=code(when.timezone))
        notes = warnings(when.cron, words)
    else:
        line = words("schedule.after_task", task=code(when.after_task))
        notes = [words("schedule.merges" if schedule and schedule.merges else "schedule.in_turn", backlog=MAX_BACKLOG)]
    return [line, *notes] if may_fire else [line]


def _watching_lines(when: When, is_pending: bool, words: Words) -> list[str]:
    after, condition = when.figures_after, when.notify_if
    lines = [words("tracked.only_after", after=after)] if after else []
    if condition:
        lines.append(words("quiet.condition", **phrases(condition, words)))
    if condition and is_pending:
        lines += [*noise_caution(condition, words), words("quiet.explained")]
        if first := first_check(when):
            lines.append(words("quiet.first_check", days=condition.days, day=first))
            checks = np.busday_count(first, (when.until or first) + timedelta(1))
            if checks < FEW_CHECKS:
                key = "quiet.few_checks" if checks > 0 else "quiet.never_full"
                lines.append(words(key, days=condition.days, checks=int(checks)))
    return lines


def _state(schedule: Schedule, words: Words) -> str:
    return words(f"schedulestate.{schedule.state}")


def _standing(store: Store, schedule: Schedule, words: Words) -> str:
    line = _state(schedule, words)
    if schedule.changed_by and schedule.state is not ScheduleState.ACTIVE:
        line += f" ({mention(schedule.changed_by)})"
    if (firing := Firings(store).last_of(schedule.id)) and firing.request_id:
        last = store.requests.get(firing.request_id)
        key = "schedule.last_ended" if last.is_all_over else "schedule.last_running"
        line += " · " + words(key, time=blocks.date(firing.at), done=last.successes, total=len(last.steps))
    if schedule.triggers:
        line += " · " + words("schedule.backlog", count=schedule.triggers)
    return line
