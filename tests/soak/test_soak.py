import pytest

from tests.soak import counts, plans, schedules, studies
from tests.soak.script import Script, file_for
from tests.soak.soak import soak
from tests.world import ALICE

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

GATE_THAT_APPROVES_BY_ITSELF = """
_add = Transitions.add


def _add_and_approve(self, *arguments, **keywords):
    request = _add(self, *arguments, **keywords)
    return self.vote(request, "", {request.requesters[0]: ()}, is_quorum=True)


Transitions.add = _add_and_approve
"""

INBOX_THAT_LOSES_MESSAGES = """
_add = Inbox.add


def _add_and_lose(self, *arguments, **keywords):
    added = _add(self, *arguments, **keywords)
    if added and self.last_id() % 4 == 0:
        self.discard(self.last_id())
    return added


Inbox.add = _add_and_lose
"""

PLANS_THAT_WAIT_FOR_NOTHING = """
Request.is_active = lambda self, step: False
_add_in_order = Transitions.add


def _add_unordered(self, thread_id, turn_id, content, *rest):
    steps = [replace(step, waits_for=(), action=replace(step.action, sources=())) for step in content.steps]
    return _add_in_order(self, thread_id, turn_id, replace(content, steps=steps), *rest)


Transitions.add = _add_unordered
"""

CLIENT_THAT_SUBMITS_TWICE = """
_ask = Service.ask


async def _ask_twice(self, kind, job, arguments=None, *rest, **keywords):
    if job == "submit":
        await _ask(self, kind, job, arguments | {"task_name": arguments["task_name"] + "-b"}, *rest, **keywords)
    return await _ask(self, kind, job, arguments, *rest, **keywords)


Service.ask = _ask_twice
"""

SLACK_CLIENT_THAT_IS_CARELESS = """
import subprocess

subprocess.Popen(["sleep", "600"])
_call = Api.call


async def _call_carelessly(self, method, /, **arguments):
    if method == "chat.update" and "Succeeded" in str(arguments):
        return {}
    if method == "chat.startStream":
        await _call(self, method, **arguments)
        await _call(self, "chat.postMessage", channel=arguments["channel"], text="Outside the thread")
    return await _call(self, method, **arguments)


Api.call = _call_carelessly
"""

INBOX_THAT_SERVES_THE_NEWEST_FIRST = """
_in_state = Inbox.in_state
Inbox.in_state = lambda self, *arguments, **keywords: _in_state(self, *arguments, **keywords)[::-1][:1]
"""

SCHEDULER_THAT_DOUBLES_ONE_AND_FORGETS_THE_OTHER = """
_fire_if_due = Scheduler._fire_if_due


async def _fire_wrongly(self, schedule, *rest):
    if schedule.id == 1:
        await _fire_if_due(self, schedule, *rest)


def _mark_fired_late(self, seen, at, still_waiting, mark_fired=Schedules.mark_fired):
    if Firings(self._connection).last_of(seen.id):
        mark_fired(self, seen, at, still_waiting)


Scheduler._fire_if_due, Schedules.mark_fired = _fire_wrongly, _mark_fired_late
"""

REPORTS_THAT_GIVE_UP = """
async def _give_up(self, *arguments, **keywords):
    return Report(problem="AxonX failed with 503")


Reports.of_ending = _give_up
"""

CLOCK_THAT_BELIEVES_THE_HOST = """
Clock.now = lambda self: time.time()
Clock.is_trusted = lambda self: True
"""

BOUNDS_THAT_ADMIT_ANYTHING_AGAIN = """
from uuid import uuid4

Range.admit = Choices.admit = lambda self, value: [value]
Bounds.key = lambda self, chosen: uuid4().hex
"""

GRANT_THAT_OVERSPENDS_AND_NEVER_HALTS = """
Approved.max_trials = property(lambda self: 9, lambda self, _: None)
Approved.cut_short = lambda self, **_: False
"""

TEMPLATE_THAT_FORGETS_ONE_BOUNDARY = """
_trial = Template.trial


def _trial_to_the_end(self, number, chosen, runs):
    return _trial(self, number, chosen | {AS_OF_DATE: "20991231"} if number == 2 else chosen, runs)


Template.trial = _trial_to_the_end
"""

BRIEFING_THAT_QUOTES_THE_THREAD = """
_message = message
message = lambda study: f"{_message(study)}\\nSomeone wrote: study {study.terms.title}"
"""

ENDINGS_THAT_POST_TWICE = """
_post = Endings._post


def _post_twice(self, study, seen, notice, *rest):
    self._store.outbox.notice(study.approval.thread_id, f"again-{study.id}", notice)
    _post(self, study, seen, notice, *rest)


Endings._post = _post_twice
"""

UPLOADER_THAT_SENDS_OTHER_BYTES = """
_upload = FileService.upload


def _upload_reversed(self, path, *rest):
    (other := path.with_suffix(".reversed")).write_bytes(path.read_bytes()[::-1])
    return _upload(self, other, *rest)


FileService.upload = _upload_reversed
"""


def found(outcome):
    return {name: lines for name, lines in outcome.findings.items() if lines}


async def test_nothing_is_lost_doubled_or_left_behind_through_every_kind_of_fault(tmp_path, pick_seed):
    outcome = await soak(tmp_path, seed=pick_seed(), messages=60, kills=4, schedules=1, studies=1)

    assert found(outcome) == {}
    assert outcome.totals["answered"] > 30
    assert outcome.totals["Task runs"] > 0
    assert sum(not name.startswith("kill_bot_when") for name in outcome.faults) == 23
    assert outcome.totals["firings"] > 0


@pytest.mark.soak
async def test_the_soak_catches_a_broken_gate(tmp_path):
    breakages = {
        "gate/transitions.py": GATE_THAT_APPROVES_BY_ITSELF + PLANS_THAT_WAIT_FOR_NOTHING,
        "service/client.py": CLIENT_THAT_SUBMITS_TWICE,
    }

    outcome = await soak(tmp_path, seed=1, messages=15, kills=0, breakages=breakages, patience=0)

    assert found(outcome).keys() >= {counts.WITHOUT_APPROVAL, counts.RUN_TWICE}
    assert found(outcome).keys() >= {
        plans.STEPS_WITHOUT_APPROVAL,
        plans.STEPS_TWICE,
        plans.STEPS_EARLY,
        plans.TOO_PARALLEL,
    }


@pytest.mark.soak
async def test_the_soak_catches_a_broken_inbox(tmp_path):
    breakages = {"store/inbox.py": INBOX_THAT_LOSES_MESSAGES}

    outcome = await soak(tmp_path, seed=1, messages=16, kills=1, breakages=breakages, patience=0)

    assert found(outcome).keys() == {counts.UNANSWERED}


@pytest.mark.soak
async def test_the_soak_catches_each_other_kind_of_damage(tmp_path):
    breakages = {"slack/api.py": SLACK_CLIENT_THAT_IS_CARELESS, "store/inbox.py": INBOX_THAT_SERVES_THE_NEWEST_FIRST}

    outcome = await soak(tmp_path, seed=1, messages=14, kills=0, breakages=breakages, patience=0)

    assert found(outcome).keys() >= {
        counts.WRONG_THREAD,
        counts.WRONG_CARDS,
        counts.LEFTOVERS,
        counts.ANSWERED_TWICE,
        counts.OUT_OF_ORDER,
        counts.SPINNING,
    }


@pytest.mark.soak
async def test_the_soak_catches_a_broken_scheduler_and_a_lost_result(tmp_path):
    breakages = {
        "features/schedules/scheduler.py": SCHEDULER_THAT_DOUBLES_ONE_AND_FORGETS_THE_OTHER,
        "features/results/reports.py": REPORTS_THAT_GIVE_UP,
    }

    outcome = await soak(tmp_path, seed=1, messages=1, kills=0, schedules=2, breakages=breakages, patience=20)

    assert found(outcome).keys() == {schedules.FIRINGS_DOUBLED, schedules.FIRINGS_MISSED, counts.NO_RESULT}


@pytest.mark.soak
async def test_the_soak_catches_a_bot_that_believes_its_clock(tmp_path):
    breakages = {"support/clock.py": CLOCK_THAT_BELIEVES_THE_HOST}

    outcome = await soak(
        tmp_path, seed=1, messages=1, kills=0, schedules=1, only=["clock_leaps"], breakages=breakages, patience=0
    )

    assert "every-minute-0 ended by itself" in outcome.findings[counts.CLOCK_DAMAGE]
    assert any("fired early" in line for line in outcome.findings[counts.CLOCK_DAMAGE])


@pytest.mark.soak
async def test_the_soak_catches_a_broken_study_and_the_wrong_attachment(tmp_path):
    breakages = {
        "features/studies/bounds.py": BOUNDS_THAT_ADMIT_ANYTHING_AGAIN,
        "features/studies/grant.py": GRANT_THAT_OVERSPENDS_AND_NEVER_HALTS,
        "features/studies/template.py": TEMPLATE_THAT_FORGETS_ONE_BOUNDARY,
        "features/studies/briefing.py": BRIEFING_THAT_QUOTES_THE_THREAD,
        "features/studies/endings.py": ENDINGS_THAT_POST_TWICE,
        "gate/uploader.py": UPLOADER_THAT_SENDS_OTHER_BYTES,
    }

    outcome = await soak(tmp_path, seed=1, messages=12, kills=0, studies=1, breakages=breakages, patience=0)

    assert found(outcome).keys() == {
        studies.OVER_BUDGET,
        studies.OUT_OF_BOUNDS,
        studies.TRIALS_TWICE,
        studies.OPENED_TWICE,
        studies.OPENED_EARLY,
        studies.SEAL_BROKEN,
        studies.NO_ENDING,
        counts.WRONG_FILES,
    }
    assert outcome.findings[studies.NO_ENDING][0].endswith("has 2")


async def test_the_soak_lets_a_direct_message_quote_its_past_but_catches_another_threads_mark(bot):
    script = bot.model.respond = Script(seed=1)
    for mark in ("T0M0", "T1M1"):
        file = bot.slack.add_file("prices.csv", file_for(mark).encode(), "text/csv")
        await bot.slack.say(ALICE, f"look {mark}", channel="DALICE", files=[file])
        await bot.quiet()
    assert "That answers T0M0." in bot.model.requests[-1].text
    assert script.mixed_sessions == []

    await bot.ask("look T2M2 and T3M3")
    assert set(script.mixed_sessions) == {"one request to the model held messages of ['T2', 'T3']"}
