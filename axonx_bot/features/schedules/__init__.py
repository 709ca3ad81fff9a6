"""A schedule is a plan with a standing approval. It fires at set times, or after another Task, until its last day."""

from functools import partial

from axonx_bot.blockkit.interactions import Verb
from axonx_bot.features import Context, Feature
from axonx_bot.features.schedules.cards import ScheduleButton, ScheduleKind, ScheduleList
from axonx_bot.features.schedules.controls import ScheduleButtons, SchedulesCommand
from axonx_bot.features.schedules.firing_cards import FiringKind
from axonx_bot.features.schedules.requests import SavedSchedules, ScheduleMaker, SubmitScheduledPlan
from axonx_bot.features.schedules.scheduler import Scheduler
from axonx_bot.features.schedules.settings import File as File
from axonx_bot.features.schedules.store import ScheduleState
from axonx_bot.features.schedules.tools import FindSchedules
from axonx_bot.features.schedules.triggers import Triggers
from axonx_bot.features.schedules.waits import FiringWaits


def setup(context: Context) -> Feature:
    """It takes over `submit_plan` and `/axonx run` from the plans feature, so that a plan can have a `schedule`."""
    plans, section = ScheduleMaker(context), ScheduleList(context)
    listing = SchedulesCommand(context, section)
    buttons, saved = ScheduleButtons(context, plans, listing), SavedSchedules(context, plans)
    return Feature(
        kinds=[ScheduleKind(context, plans), FiringKind(context)],
        tools=[SubmitScheduledPlan(context, plans), FindSchedules(context)] if plans.limits.max_tasks else [],
        buttons={
            ScheduleButton.PAUSE: partial(buttons.set_state, ScheduleState.PAUSED),
            ScheduleButton.RESUME: partial(buttons.set_state, ScheduleState.ACTIVE),
            ScheduleButton.END: partial(buttons.set_state, ScheduleState.ENDED),
            ScheduleButton.RENEW: buttons.renew,
        },
        verbs={"run": saved.verb, "schedules": Verb(listing.run)},
        workers=[Scheduler(context).lanes],
        waits=[FiringWaits(context)],
        home=[section],
        subscribers=[Triggers(context)],
        checks={"plans.saved": saved.check},
    )
