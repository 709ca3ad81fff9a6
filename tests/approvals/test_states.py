"""The state table, and its page in the manual."""

import re
from pathlib import Path

import pytest
import yaml

from axonx_bot.approvals import Ledger
from axonx_bot.approvals.states import MOVES
from axonx_bot.settings import BotFile
from axonx_bot.store import Store
from axonx_bot.store.proposals import Plan, State
from axonx_bot.wording import Words
from tests.world import ALICE

PAGE = (Path(__file__).parents[2] / "docs/approvals.md").read_text(encoding="utf-8")


def test_the_diagram_is_the_table():
    drawn = set(re.findall(r"^ +(\w+) --> (\w+)", PAGE, re.MULTILINE))
    assert drawn == {(state, to) for state, moves in MOVES.items() for to in moves}


def test_the_example_policy_loads():
    example = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])
    assert len(BotFile.model_validate(example).approvals.rules) == 2


def test_a_move_needs_a_line_in_the_table_and_a_row_that_is_as_it_was_seen(tmp_path):
    with Store.open(tmp_path / "bot.sqlite3") as store:
        ledger, thread = Ledger(store, Words("en")), store.threads.open("C1", "1.0", ALICE, "1.0")
        first = ledger.add(thread.id, None, "", Plan("submit", "", {}), ALICE, 60)
        with pytest.raises(ValueError, match="cannot move from pending to sending"):
            ledger.move(first, State.SENDING)
        second = ledger.move(first, State.PENDING, event="edited", revision=2)
        assert ledger.move(first, State.APPROVED) is None
        assert ledger.move(second, State.APPROVED)
        assert ledger.move(second, State.APPROVED) is None
        assert [row.event for row in store.audit.between(0, float("inf"))] == ["proposed", "edited", "approved"]
