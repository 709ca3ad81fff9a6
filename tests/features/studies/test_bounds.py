"""What the search may choose, and what the policy makes of a choice that is yet to be made."""

from datetime import date
from itertools import product
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from axonx_bot.features.studies.bounds import AnyFormula, Bounds, Choices, Range
from axonx_bot.features.studies.settings import TrialSpec
from axonx_bot.features.studies.sources import read_data
from axonx_bot.service import Status
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from tests.gate.test_policy import objection, policy, submit
from tests.gate.test_policy_lists import TERMS


class Inputs(BaseModel, extra="forbid"):
    formula: str = Field(json_schema_extra={"format": "formula"})
    days: int = Field(default=1, ge=1)
    weight: float = 9
    note: str = ""
    sizes: list[int] = [10]
    as_of_date: str | None = None


VARY = {"formula": "any", "days": {"min": 1, "max": 21}, "weight": {"min": 0, "max": 1}, "sizes": [[5], [10]]}
GOOD = {"formula": "$close", "days": 5, "weight": 0.5, "sizes": [5]}


def bounds(**vary):
    made = Bounds(TrialSpec(task="test", inputs={"note": "fixed"}, vary=vary), Inputs.model_json_schema())
    made.check_examples()
    return made


@pytest.mark.parametrize(
    "change",
    [
        *({"days": value} for value in (0, 22, 2.5, "5", True, None, [5], 10**400, float("nan"))),
        *({"weight": value} for value in (-0.01, 1.01, True)),
        *({"sizes": value} for value in (5, [5, 10], [], "5")),
        *({"formula": value} for value in ("Ref($close, -1)", "__import__('os')", 1, "")),
        *({name: "x"} for name in ("as_of_date", "task", "task_name", "target", "source_tasks", "note")),
    ],
)
def test_a_value_out_of_bounds_is_refused_by_its_name(change):
    with pytest.raises(Refusal) as refused:
        bounds(**VARY).admit(GOOD | change)
    assert refused.value.fields.keys() == change.keys()


def test_an_input_that_is_left_out_gets_its_default_only_if_that_is_in_bounds():
    assert bounds(**VARY).admit({"formula": "$low", "weight": 1}) == {
        "formula": "$low",
        "days": 1,
        "weight": 1,
        "sizes": [10],
    }
    with pytest.raises(Refusal, match="weight: It is missing, and must be a number from 0 to 1"):
        bounds(**VARY).admit({"formula": "$low"})


def test_two_spellings_of_one_trial_are_a_repeat():
    made = bounds(**VARY)
    asked = [
        {"formula": "Mean($close,5)/$close", "days": 5, "weight": 1, "sizes": [5]},
        {"sizes": [5.0], "weight": 1.0, "days": 5.0, "formula": " (Mean($close, 5)) / $close"},
        {"formula": "Mean($close,6)/$close", "days": 5, "weight": 1, "sizes": [5]},
    ]
    first, same, other = (made.key(made.admit(one)) for one in asked)
    assert first == same != other


@pytest.mark.parametrize(
    ("vary", "reason"),
    [
        ({"days": "any"}, "Only a formula"),
        ({"days": {"min": 5, "max": 1}}, "lower number first"),
        ({"days": {"min": 1, "max": 5, "step": 2}}, "Give a range"),
        ({"days": []}, "Give a range"),
        ({"days": 5}, "Give a range"),
        ({"days": {"min": 0, "max": 5}}, "minimum of 1"),
        ({"days": [1, "two"]}, "whole number"),
        ({"formula": ["$close", "Ref($close, -1)"]}, "future"),
        ({"dayz": [1]}, "dayz"),
        ({"note": ["a"]}, "both fixed and varied"),
        ({"as_of_date": ["20200101"]}, "cannot vary"),
        ({"source_tasks": ["R1", "R2"]}, "cannot vary"),
        ({"formula": ["attachment:a.txt"]}, "cannot vary"),
    ],
)
def test_bounds_that_do_not_fit_the_task_are_refused(vary, reason):
    with pytest.raises(Refusal, match=reason):
        bounds(**vary)


BOUNDS = st.sampled_from(
    [
        (Choices((1, 12)), [1, 12]),
        (Range(1, 3, is_whole=True), [1, 2, 3]),
        (Range(2, 5000, is_whole=True), [2, 3, 12, 5000]),
        (Range(0.5, 2, is_whole=False), [0.5, 1, 1.25, 2]),
        (AnyFormula(), ["1", "$close", "Mean($volume, 3)"]),
    ]
)
PATTERNS = st.sampled_from([1, 3, 12, 1.25, True, "1*", "*", "*volume*", [2, 12], [1, 2, 3]])
MATCHES = st.dictionaries(st.sampled_from("xy"), PATTERNS)
RULES = st.lists(st.builds(lambda match, terms: {"match": {"arguments": match}, **terms}, MATCHES, TERMS), max_size=3)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(RULES, BOUNDS, BOUNDS)
def test_the_votes_for_bounds_meet_the_rule_of_every_trial_within_them(rules, xs, ys):
    under, whole = policy(*rules), submit(x=xs[0], y=ys[0])
    if objection(under, whole):
        return
    needed = under.quorum([whole], ["U0Z1"]).terms
    for trial in (submit(x=x, y=y) for x, y in product(xs[1], ys[1])):
        assert not under.denial(trial)
        assert any(terms.satisfy(under.terms(trial)) for terms in needed.values())


@pytest.mark.parametrize("bound", [Choices((1, 2)), Range(1, 5, is_whole=True), Range(0.5, 5, is_whole=False)])
def test_a_rule_that_no_trial_can_match_does_not_apply(bound):
    assert not policy({"match": {"arguments": {"x": [0, 6]}}, "deny": "No."}).denial(submit(x=bound))


@pytest.mark.parametrize(
    ("kind", "stated", "found"),
    [
        ("train", {"train_end": "20220101"}, [date(2022, 1, 1)]),
        ("analysis", {"window": {"days": ["2015-01-05", "2023-06-30"]}}, [date(2023, 6, 30)]),
        ("train", {"train_start": "20150105", "train_end": "20211231"}, []),
        ("train", {"train_start": "20150105"}, [None]),
        ("train", {}, [None]),
        ("etl", {"end": "20231231"}, []),
    ],
)
async def test_a_run_upstream_that_may_have_learned_from_the_holdout_is_found(kind, stated, found):
    upstream = Status(task_id="a#b#c", run_id="1", state="succeeded", task_type=kind, input_params=stated)
    outputs = {"date_range": {"start": "20200101", "end": "20231231"}}
    source = Status(
        task_id="p#q#r", run_id="2", state="succeeded", input_params={"source_tasks": "a#b#c"}, output_params=outputs
    )

    async def status(task_id, target):
        return {upstream.task_id: upstream}[task_id]

    context = SimpleNamespace(service=SimpleNamespace(status=status), redactor=Redactor([]))
    data = await read_data(context, [source], date(2022, 1, 1), "")
    assert (list(data.fitted_until.values()), data.last_day) == (found, date(2023, 12, 31))
