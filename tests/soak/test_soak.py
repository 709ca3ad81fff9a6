import pytest

from tests.soak.counts import RUN_TWICE, UNANSWERED, WITHOUT_APPROVAL
from tests.soak.soak import soak

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

GATE_THAT_APPROVES_BY_ITSELF = """
_add = Ledger.add


def _add_and_approve(self, *arguments, **keywords):
    proposal = _add(self, *arguments, **keywords)
    return self.move(proposal, State.APPROVED, votes=proposal.requesters)


Ledger.add = _add_and_approve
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

CLIENT_THAT_SUBMITS_TWICE = """
_call = Service.call


async def _call_twice(self, job, arguments, *rest, **keywords):
    if job == "submit":
        await _call(self, job, arguments | {"task_name": arguments["task_name"] + "-b"}, *rest, **keywords)
    return await _call(self, job, arguments, *rest, **keywords)


Service.call = _call_twice
"""


def found(outcome):
    return {name: lines for name, lines in outcome.findings.items() if lines}


async def test_nothing_is_lost_doubled_or_left_behind_through_every_kind_of_fault(tmp_path):
    outcome = await soak(tmp_path, seed=1, messages=60, kills=4)

    assert found(outcome) == {}
    assert outcome.totals["answered"] > 30
    assert outcome.totals["Task runs"] > 0


async def test_the_soak_catches_a_broken_gate(tmp_path):
    breakages = {"approvals/ledger.py": GATE_THAT_APPROVES_BY_ITSELF, "jobs/client.py": CLIENT_THAT_SUBMITS_TWICE}

    outcome = await soak(tmp_path, seed=1, messages=12, kills=0, breakages=breakages, patience=0)

    assert found(outcome).keys() >= {WITHOUT_APPROVAL, RUN_TWICE}


async def test_the_soak_catches_a_broken_inbox(tmp_path):
    breakages = {"store/inbox.py": INBOX_THAT_LOSES_MESSAGES}

    outcome = await soak(tmp_path, seed=1, messages=16, kills=1, breakages=breakages, patience=0)

    assert found(outcome).keys() == {UNANSWERED}
