"""Works out when a schedule fires. Cron is read on the zone's wall clock, so daylight saving repeats no time."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any
from zoneinfo import ZoneInfo

from croniter import CroniterError, croniter

from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.schedules.conditions import check_condition
from axonx_bot.features.schedules.settings import When, without_schedule
from axonx_bot.support.text import fold, literal
from axonx_bot.wording import Words

USUAL_DAYS = 30
LEAST_MINUTES = 15
DATE = "{date}"


def completed(plan: Plan, schedule: When, zone: str, now: float, longest: float, words: Words) -> When:
    """Checks the schedule, and fills in its zone and its last day. `zone` is the requester's."""
    if not longest:
        raise words.refusal("schedule.off")
    if bool(schedule.cron) == bool(schedule.after_task):
        raise words.refusal("schedule.one_trigger")
    if any(fold(schedule.after_task) == fold(step.task) for step in plan.steps):
        raise words.refusal("schedule.own_trigger")
    if schedule.notify_if:
        check_condition(schedule.notify_if, words)
    zone = schedule.timezone or zone or "UTC"
    try:
        today = day_at(now, zone)
    except (KeyError, ValueError, OSError):
        raise words.refusal("schedule.bad_zone", zone=literal(zone)) from None
    last = today + timedelta(seconds=longest)
    # Days that no search has seen come one at a time, and a month of them is too few for most figures.
    until = schedule.until or (last if schedule.figures_after else min(today + timedelta(USUAL_DAYS), last))
    if not today <= until <= last:
        raise words.refusal("schedule.bad_until", first=today, last=last)
    whole = schedule.model_copy(update={"timezone": zone, "until": until, "cron": " ".join(schedule.cron.split())})
    if whole.cron:
        _check_cron(whole, now, words)
    return whole


def day_at(moment: float, zone: str) -> date:
    return datetime.fromtimestamp(moment, ZoneInfo(zone)).date()


def local_time(moment: float, schedule: When) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(schedule.timezone)):%Y-%m-%d %H:%M} {schedule.timezone}"


def ends_at(schedule: When) -> float:
    """Gives the midnight after its last day."""
    last = schedule.until or date.min
    return datetime.combine(last + timedelta(1), time(), ZoneInfo(schedule.timezone)).timestamp()


def times_after(schedule: When, moment: float) -> Iterator[float]:
    """A time that the clock skips comes just after the jump, and one that it repeats comes once."""
    zone, end = ZoneInfo(schedule.timezone), ends_at(schedule)
    wall = croniter(schedule.cron, datetime.fromtimestamp(moment, zone).replace(tzinfo=None, fold=0))
    while (at := wall.get_next(datetime).replace(tzinfo=zone).timestamp()) < end:
        if at > moment:
            yield (moment := at)


@lru_cache(maxsize=1000)
def next_time(schedule: When, moment: float) -> float | None:
    return next(times_after(schedule, moment), None)


def dated(plan: Plan, schedule: When, moment: float) -> Plan:
    """Gives the plan as it runs at this time. Only `{date}` in its inputs varies."""
    day = f"{day_at(moment, schedule.timezone):%Y%m%d}"

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(fill, value))
        return value.replace(DATE, day) if isinstance(value, str) else value

    steps = [step.model_copy(update={"inputs": fill(step.inputs), "sweep": fill(step.sweep)}) for step in plan.steps]
    return without_schedule(plan.model_copy(update={"steps": tuple(steps)}))


def _check_cron(schedule: When, now: float, words: Words) -> None:
    """A day of the month together with a weekday is refused, because cron would fire on either of them."""
    parts = schedule.cron.split()
    try:
        if len(parts) != 5 or "*" not in (parts[2], parts[4]) or any(part[0] in "RrHh" for part in parts):
            raise ValueError
        times = list(islice(times_after(schedule, now), 100))
    except (CroniterError, ValueError):
        raise words.refusal("schedule.bad_cron") from None
    if any(later - earlier < LEAST_MINUTES * 60 for earlier, later in pairwise(times)):
        raise words.refusal("schedule.too_often", minutes=LEAST_MINUTES)
    if not times:
        raise words.refusal("schedule.never")
