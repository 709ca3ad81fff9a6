"""Draws when a schedule fires and how it stands, for its card and for lists."""

from itertools import islice

from axonx_bot.execution.schedules.times import DATE, ends_at, in_words, times_after
from axonx_bot.runs.axonx_schedules import OwnSchedule
from axonx_bot.runs.queries import ByTarget
from axonx_bot.service import LOCAL, ServiceError
from axonx_bot.settings.plan_format import PlanSchedule
from axonx_bot.slack.output import blocks, buttons
from axonx_bot.slack.output.blocks import Block, code, mention
from axonx_bot.store import Store
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.schedules import Schedule, ScheduleState
from axonx_bot.wording import Words

_BUTTONS = {
    ScheduleState.ACTIVE: [buttons.PAUSE, buttons.END],
    ScheduleState.PAUSED: [buttons.RESUME, buttons.END],
    ScheduleState.ENDED: [buttons.RENEW],
}


def schedule_buttons(schedule: Schedule | None) -> list[str]:
    return _BUTTONS[schedule.state] if schedule else []


def schedule_blocks(store: Store, request: Request, when: PlanSchedule, words: Words) -> list[Block]:
    schedule = store.schedules.of_request(request.id)
    if when.cron:
        lines = [words("schedule.at_times", times=blocks.escape(in_words(when.cron, words)), zone=code(when.timezone))]
    else:
        lines = [words("schedule.after_task", task=code(when.after_task))]
    is_ahead = request.state is RequestState.PENDING or (schedule and schedule.state is ScheduleState.ACTIVE)
    since = max(store.now(), schedule.fired_until if schedule else 0)
    if when.cron and is_ahead and (times := list(islice(times_after(when, since), 3))):
        lines.append(words("schedule.next", times=", ".join(map(blocks.date, times))))
    lines.append(words("schedule.until", time=blocks.date(ends_at(when) - 60)))
    if request.state is RequestState.PENDING:
        lines.append(words("schedule.covers", date=code(DATE)))
    elif request.state is RequestState.APPROVED:
        lines.append(_standing(store, schedule, words) if schedule else words("schedule.renewed"))
    drawn = [blocks.markup("\n".join(lines))]
    return [*drawn, blocks.small_plain(schedule.reason)] if schedule and schedule.reason else drawn


def axonx_schedule_blocks(answers: ByTarget[list[OwnSchedule]], words: Words) -> list[Block]:
    lines = []
    for target, found in answers.items():
        if isinstance(found, ServiceError):
            lines.append(words("list.silent", machine=code(target or LOCAL)))
        else:
            lines += [_own_line(target, own, words) for own in found]
    text = "\n".join(lines) or words("home.none")
    return [blocks.header(words("schedule.of_axonx")), *map(blocks.markup, blocks.pieces(text)[:3])]


def _standing(store: Store, schedule: Schedule, words: Words) -> str:
    line = words(f"schedulestate.{schedule.state}")
    if schedule.changed_by and schedule.state is not ScheduleState.ACTIVE:
        line += f" ({mention(schedule.changed_by)})"
    if (firing := store.firings.last_of(schedule.id)) and firing.request_id:
        last = store.requests.get(firing.request_id)
        key = "schedule.last_ended" if all(map(last.is_over, last.steps)) else "schedule.last_running"
        done = sum(map(last.has_succeeded, last.steps))
        line += " · " + words(key, time=blocks.date(firing.at), done=done, total=len(last.steps))
    return line


def _own_line(target: str, own: OwnSchedule, words: Words) -> str:
    schedule = own.schedule
    parts = [code(schedule.name), code(f"{schedule.cron} {schedule.timezone}"), *([code(target)] if target else [])]
    if schedule.next_run_at:
        parts.append(words("schedule.next", times=blocks.date(schedule.next_run_at.timestamp())))
    if own.state:
        parts.append(words("schedule.last_task", state=words(f"state.{own.state}"), task_id=code(own.task_id)))
    elif schedule.last_trigger:
        parts.append(words("schedule.last_call", job=code(schedule.job), state=code(schedule.last_trigger.state)))
    return " · ".join(parts)
