"""Turns a firing that is written down into an approved request, and follows that to its end."""

from axonx_bot.features import Context
from axonx_bot.features.plans.requests import PlanMaker
from axonx_bot.features.schedules.grant import ScheduleGrant, audit, change_state
from axonx_bot.features.schedules.quiet import QuietEndings, was_called_off
from axonx_bot.features.schedules.settings import File, When, plan_of
from axonx_bot.features.schedules.store import Firing, Firings, Schedule, Schedules, ScheduleState
from axonx_bot.features.schedules.times import ends_at, local_time, next_time
from axonx_bot.features.schedules.tracked import TrackedEndings
from axonx_bot.gate.access import LookupFailed
from axonx_bot.gate.kinds import Asker
from axonx_bot.service import ServiceError
from axonx_bot.slack.threads import NoThread, thread_under
from axonx_bot.store.outbox import Notice
from axonx_bot.store.requests import Request, RequestState
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal

MAX_FAILURES = 3


class FiringRunner:
    def __init__(self, context: Context) -> None:
        self._store, self._gate, self._words = context.store, context.gate, context.words
        self._context, self._schedules, self._firings = context, Schedules(context.store), Firings(context.store)
        self._plans, self._is_on = PlanMaker(context), bool(context.file(File).plans.max_schedule)
        self._quiet, self._tracked = QuietEndings(context), TrackedEndings(context)

    async def begin(self, firing: Firing, request: Request, when: When) -> None:
        store, grant = self._store, ScheduleGrant(self._store, request, firing)
        thread = thread_under(
            store, store.threads.get(request.thread_id).channel, firing.thread_key, request.requesters[0]
        )
        if thread is NoThread.NOT_YET:
            return
        if isinstance(thread, NoThread):
            self._fail_and_pause(grant, None, self._words("schedule.no_thread"))
        elif store.clock.is_future(firing.at):
            self._give_up(firing, request, thread.id, "schedule.too_early")
        elif when.cron and firing.at in self._firings.times_run(firing.schedule_id):
            self._give_up(firing, request, thread.id, "schedule.ran_early")
        elif store.now() >= ((when.cron and next_time(when, firing.at)) or ends_at(when)):
            self._give_up(firing, request, thread.id, "schedule.too_late")
        else:
            try:
                await self._spend(grant, thread, when)
            except Refusal as refusal:
                self._fail_and_pause(grant, thread, refusal.reason)
            except (ServiceError, LookupFailed):
                store.outbox.notice(thread.id, _key("waiting", firing), Notice(self._words("schedule.waiting")))
                raise

    async def _spend(self, grant: ScheduleGrant, thread: Thread, when: When) -> None:
        """Access, the policy, the schemas and the votes are checked as they are today."""
        store, grants, approval = self._store, self._gate.grants, grant.approval
        if not self._is_on:
            raise self._words.refusal("schedule.off")
        await grants.check_owner(grant)
        asker = Asker(thread.channel, None, approval.requesters, needs_votes=False, attachments=approval.attachments)
        draft = await self._plans.content(grant.plan, asker)
        await grants.check_votes(grant, draft)
        if store.must_wait(approval.id):
            return
        with store.write(durable=True):
            fired = grants.spend(grant, draft, thread.id)
            if when.notify_if or when.figures_after:  # The plans feature then leaves its ending to `follow`.
                store.requests.mark_told(fired.id)
            time = "" if when.notify_if else local_time(grant.firing.at, when)
            store.threads.set_title(thread.id, f"🗓️ {grant.plan.title} {time}".strip())
            store.outbox.redraw_card(approval.thread_id, approval.id, urgent=False)

    def _fail_and_pause(self, grant: ScheduleGrant, thread: Thread | None, reason: str) -> None:
        """Ends a firing that cannot run, and pauses its schedule. One that was renewed meanwhile is tried again."""
        schedule = self._schedules.get(grant.firing.schedule_id)
        if schedule.request_id != grant.approval.id:
            return
        with self._store.write(durable=True):
            self._firings.finish(grant.firing.id)
            if schedule.state is not ScheduleState.ACTIVE:
                reason = self._words("schedule.not_active")
            if thread:
                self._store.outbox.notice(
                    thread.id, _key("not-fired", grant.firing), Notice(self._words("schedule.not_fired"), reason)
                )
            if schedule.state is ScheduleState.ACTIVE:
                change_state(self._context, schedule, ScheduleState.PAUSED, reason=reason)

    def _give_up(self, firing: Firing, request: Request, thread_id: int, phrase: str) -> None:
        """Ends a firing whose time is wrong for it, and says why."""
        store, text = self._store, self._words(phrase)
        with store.write(durable=True):
            self._firings.finish(firing.id)
            audit(store, "schedule_missed", request, detail=text)
            is_news = not firing.shares_with or self._quiet.note_missed(self._schedules.get(firing.schedule_id))
            notice = Notice(text, mention=request.requesters[:1] if is_news else ())
            store.outbox.notice(thread_id, _key("not-fired", firing), notice)

    async def follow(self, firing: Firing, fired: Request) -> None:
        """A firing ends as the approval that it rests on says, although a renewal may have replaced that since."""
        store, is_approved = self._store, fired.state is RequestState.APPROVED
        _, when = plan_of(store.requests.get(fired.granted_by or self._schedules.get(firing.schedule_id).request_id))
        after = when.figures_after if is_approved and not when.notify_if else None
        if after:
            self._tracked.show_progress(fired)
        if not fired.is_all_over:
            return
        outcome = None
        if after:
            await self._tracked.post_result(fired, after)
        elif when.notify_if and is_approved and not was_called_off(fired):
            outcome = await self._quiet.outcome(self._schedules.get(firing.schedule_id), fired, when)
        with store.write(durable=True):
            schedule = self._schedules.get(firing.schedule_id)
            if after:
                self._tracked.tell_agent(fired.id)
            elif outcome:
                self._quiet.post(schedule, fired, outcome)
            elif when.notify_if and not was_called_off(fired):  # It has expired, of which the gate tells its owner.
                self._quiet.note_missed(schedule)
            self._count_outcome(schedule, firing, fired)

    def _count_outcome(self, schedule: Schedule, firing: Firing, request: Request) -> None:
        """Until this is done nothing else fires, so no firing overlaps the one before."""
        failures = (
            0 if all(map(request.has_succeeded, request.steps)) else schedule.failures + (not was_called_off(request))
        )
        with self._store.write(durable=True):
            self._firings.finish(firing.id)
            approval = self._store.requests.get(schedule.request_id)
            self._store.outbox.redraw_card(approval.thread_id, approval.id, urgent=False)
            self._schedules.set_failures(schedule.id, failures)
            if failures >= MAX_FAILURES and schedule.state is ScheduleState.ACTIVE:
                reason = self._words("schedule.failing", count=MAX_FAILURES)
                change_state(self._context, schedule, ScheduleState.PAUSED, reason=reason)


def _key(notice: str, firing: Firing) -> str:
    """Firings that share a thread each have their own notices in it."""
    return f"{notice}-{firing.id}" if firing.shares_with else notice
