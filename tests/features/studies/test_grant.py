"""What an approved study may spend, and what its search is told, on the real gate and store with no bot around them."""

import asyncio
import json
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from axonx_bot.actions import Submit
from axonx_bot.blockkit.interactions import Press
from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import Day
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.results.verdicts.judgement import returns_of
from axonx_bot.features.results.verdicts.likeness import daily_alphas, likeness
from axonx_bot.features.results.verdicts.verdict import judge
from axonx_bot.features.studies import briefing
from axonx_bot.features.studies.figures import score_of
from axonx_bot.features.studies.grant import Approved, Batch, Opening
from axonx_bot.features.studies.requests import StudyMaker, SubmitStudy
from axonx_bot.features.studies.settings import Terms
from axonx_bot.features.studies.store import Data, Ending, Studies, Trials, TrialState
from axonx_bot.features.studies.tools import SearchTools
from axonx_bot.store import Store
from axonx_bot.store.requests import Content
from axonx_bot.store.steps import NewStep
from axonx_bot.support.refusals import Refusal
from tests.assembly import assemble
from tests.features.studies.common import study
from tests.features.studies.test_bounds import Inputs
from tests.gate.test_state_machine import Directory
from tests.world import ALICE


@pytest.fixture
def context(tmp_path):
    with Store.open(tmp_path / "bot.sqlite3") as store:
        yield assemble(tmp_path, store, None, directory=Directory())


async def searching(context, max_trials=3):
    spec = study(task="test", inputs={}, vary={"formula": "any"}, max_trials=max_trials)
    terms = Terms.model_validate(spec | {"max_cost": 10, "asked_on": "2025-01-01"})
    arguments = {"task": "test", "formula": "$close", "as_of_date": "20240430", "task_name": "slack-1"}
    template = Submit(arguments=arguments, schema=Inputs.model_json_schema(), task_type="backtest")
    content = Content([NewStep(template, "trial")], "study", terms.model_dump(mode="json"), 2)
    request = context.gate.maker.add(context.store.threads.open("C1", "1.0", ALICE, "1.0"), None, ALICE, content)
    await context.gate.decisions.approve(Press(ALICE, "C1", "1.0", context.gate.cards.button_value(request)))
    Studies(context.store).begin_search(request.id, Data())
    return Approved(context, request.id)


def formulas(*numbers):
    return [{"formula": f"Mean($close, {number})"} for number in numbers]


def backtest(seed, market_seed=0):
    market = np.random.default_rng(market_seed).normal(0.001, 0.02, 250)
    own = np.random.default_rng(100 + seed).normal(0, 0.002, 250)
    days = [Day(date(2020, 1, 1) + timedelta(at), market[at] + own[at], market[at], 0.1, 0.01) for at in range(250)]
    return Backtest(10, tuple(days), 0, "universe", ("all", {}), (0, 0), 252, 0, False)


def alphas(tested):
    return daily_alphas(tested, judge(returns_of(tested), 1)).tobytes()


def score_all(approved):
    for trial in approved.trials:
        if trial.state is TrialState.RUNNING:
            tested = backtest(trial.number)
            Trials(approved.store).score(trial.id, score_of(tested, judge(returns_of(tested), 1)), alphas(tested))


def events(context):
    return [row.event for row in context.store.audit.between(0, float("inf"))]


async def test_calls_side_by_side_share_one_budget_and_each_trial_has_its_audit_row(context):
    approved = await searching(context)
    tools = SearchTools(approved)
    await asyncio.gather(*(tools.call("run_trials", {"trials": formulas(at, at, at + 1)}) for at in (1, 2, 3, 4)))
    assert [trial.inputs for trial in approved.trials] == formulas(1, 2, 3)
    fired = [row.arguments for row in context.store.audit.between(0, float("inf")) if row.event == "fired"]
    assert [(one["task_name"], one["as_of_date"]) for one in fired] == [
        (f"slack-1-t{n}", "20240430") for n in (1, 2, 3)
    ]


async def test_the_grant_itself_refuses_what_the_tool_should_never_ask_for(context):
    approved = await searching(context)
    first, stale = Batch(approved, formulas(1)), Batch(approved, formulas(2))
    first.spend()
    fine = Batch(approved, formulas(2))
    later = fine.draft().steps[0]
    later = replace(later, action=replace(later.action, arguments=later.action.arguments | {"as_of_date": "20250101"}))
    with pytest.raises(Refusal):
        context.gate.grants.spend(fine, replace(fine.draft(), steps=[later]), approved.approval.thread_id)
    asked = [formulas(1), formulas(2, 2), formulas(2, 3, 4), [{"formula": "$low", "as_of_date": "20250101"}]]
    for batch in (first, stale, *(Batch(approved, one) for one in asked)):
        with pytest.raises(Refusal):
            batch.spend()
    assert len(approved.trials) == events(context).count("fired") == 1

    context.store.now = lambda: approved.row.ends_at
    with pytest.raises(Refusal):
        fine.spend()


async def test_the_holdout_opens_once_and_only_after_the_search_and_its_trials_have_ended(context):
    approved = await searching(context)
    Batch(approved, formulas(1)).spend()
    score_all(approved)

    def is_opened(number):
        try:
            return bool(Opening(approved, approved.trials[number - 1]).spend())
        except Refusal:
            return False

    assert not is_opened(1)
    Batch(approved, formulas(2)).spend()
    approved.end_search(Ending.FINISHED)
    assert not is_opened(1)
    score_all(approved)
    assert [is_opened(number) for number in (1, 1, 2)] == [True, False, False]
    assert "as_of_date" not in approved.holdout.action.arguments
    assert (
        Holdouts(context.store).count_openings(date(2024, 5, 1), None) == events(context).count("holdout_opened") == 1
    )
    assert (await SearchTools(approved).call("run_trials", {"trials": formulas(3)})).is_error


async def test_a_study_that_was_stopped_spends_nothing(context):
    approved = await searching(context)
    Batch(approved, formulas(1)).spend()
    score_all(approved)
    approved.end_search(Ending.FINISHED)
    assert [approved.cut_short(user=ALICE) for _ in range(2)] == [True, False]
    for part in (Opening(approved, approved.trials[0]), Batch(approved, formulas(2))):
        with pytest.raises(Refusal):
            part.spend()


@pytest.mark.parametrize("size", [10, 50])
async def test_what_a_turn_is_told_stays_bounded_over_100_long_trials(context, size):
    approved, sizes = await searching(context, 100), []
    for start in range(0, 100, size):
        long = [{"formula": one["formula"] + " + Std($volume, 20)" * 20} for one in formulas(*range(start + 1, 101))]
        result = await SearchTools(approved).call("run_trials", {"trials": long if size == 50 else long[:size]})
        assert result.text.count(": started") == size
        score_all(approved)
        sizes.append(len(told := briefing.message(approved)))
        assert all(f"trial {number} " in told for number in range(start + 1, start + size + 1))
        Studies(context.store).end_turn(approved.id, start + size, "n" * briefing.MAX_NOTES_CHARS, 0)
    assert max(sizes) < 33_000 and "trials are left out" in told
    assert size == 50 or sizes[-1] < 1.02 * sizes[3]


def test_correlation_is_of_alpha_and_not_of_the_market_that_all_trials_share():
    one, other = backtest(1), backtest(2)
    assert np.corrcoef(returns_of(one).net, returns_of(other).net)[0, 1] > 0.95
    assert abs(likeness(alphas(one), alphas(other)).correlation) < 0.2
    assert likeness(alphas(one), alphas(replace(one, days=one.days[100:]))).correlation > 0.98


def test_the_tool_adds_at_most_1000_bytes_to_a_request(context):
    spec = SubmitStudy(context, StudyMaker(context)).spec
    sent = {"name": f"mcp__{spec.server}__{spec.name}", "description": spec.description, "input_schema": spec.schema}
    assert len(json.dumps(sent)) <= 1000
