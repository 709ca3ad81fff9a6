"""Rules and patterns, on schemas as pydantic writes them for a Task."""

import pytest
from pydantic import BaseModel, Field, ValidationError

from axonx_bot.approvals import Policy
from axonx_bot.approvals.schemas import from_text
from axonx_bot.settings import BotFile
from axonx_bot.slack.output.cards import argument_lines, unstated
from axonx_bot.store.proposals import Plan


class Leg(BaseModel):
    venue: str = "live"
    size: int = 1


class Inputs(BaseModel):
    source_tasks: str = ""
    live: bool = True
    legs: list[Leg] = []
    books: dict[str, Leg] = {}
    hedge: Leg | None = None
    accounts: list[str] = Field(default_factory=lambda: ["client"])


def policy(*rules, **approvals):
    return Policy(BotFile.model_validate({"approvals": {"rules": rules, **approvals}}), access=None)


def deny(**arguments):
    return {"match": {"arguments": arguments}, "deny": "No."}


def plan(target="", **arguments):
    return Plan("submit", target, {"task": "trade", **arguments}, Inputs.model_json_schema())


@pytest.mark.parametrize(
    ("pattern", "denied", "allowed"),
    [
        ("prod-*", ["PROD-1", " prod-1\n", "ｐｒｏｄ-1", "\u200bprod-1", ["test", "prod-1"]], ["preprod-1", None, []]),
        (True, [True, "true", "Yes", 1, "1"], [False, 0, "no"]),
        ("true", [True], [False]),
        (1000, [1000, 1e3, "1000", " 1000.0", "1e3"], [100, "1000x", "nan"]),
        ("1???", [1000, 1000.0], [100.0]),
        ("0.0000*", [1e-05], [0.1]),
        (["a", "b*"], ["A", "bc", ["x", "a"]], ["c", ["x"]]),
        ("[x]", ["x", "[x]"], ["y"]),
        ({"top-n": 5}, [{"TOP_N": "5", "other": 1}], [{"top_n": 6}, {}, 5]),
    ],
)
def test_a_pattern_covers_every_spelling_of_a_value_and_no_other_value(pattern, denied, allowed):
    rules = policy(deny(x=pattern))
    assert [value for value in (*denied, *allowed) if rules.denial(plan(x=value))] == denied


@pytest.mark.parametrize(
    ("rule", "unstated", "stated"),
    [
        ({"live": True}, {}, {"live": False}),
        ({"hedge": {"venue": "live"}}, {"hedge": {"size": 2}}, {"hedge": None}),
        ({"legs": {"venue": "live"}}, {"legs": [{"venue": "paper"}, {}]}, {"legs": [{"venue": "paper"}]}),
        ({"books": {"a": {"venue": "live"}}}, {"books": {"a": {}}}, {"books": {"a": {"venue": "paper"}}}),
    ],
)
def test_a_default_counts_at_any_depth(rule, unstated, stated):
    assert policy(deny(**rule)).denial(plan(**unstated))
    assert not policy(deny(**rule)).denial(plan(**stated))


def test_a_default_that_is_not_published_must_be_stated_where_a_rule_depends_on_it():
    rules = policy(deny(accounts="client", live=True))
    assert "accounts" in rules.must_be_stated(plan())
    assert not rules.must_be_stated(plan(live=False))
    assert not rules.must_be_stated(plan(accounts=["house"]))


def test_each_upstream_task_is_matched():
    rules = policy(deny(source_tasks="train#*#prod"))
    assert rules.denial(plan(source_tasks="etl#load#a, train#fit#prod,etl#load#b"))
    assert not rules.denial(plan(source_tasks="etl#load#prod"))


def test_the_first_match_wins_but_one_allowed_item_does_not_carry_a_denied_one():
    rules = policy({"match": {"arguments": {"accounts": "house*"}}, "expires_after": "1m"}, deny(accounts="*"))
    assert not rules.denial(plan(accounts=["house-1", "house-2"]))
    assert rules.denial(plan(accounts=["house-1", "client"]))


def test_a_rule_overrides_only_the_keys_that_it_states():
    rules = policy({"match": {"job": "sub*"}, "required": 2}, approvers=["SRISK"], allow_self=False)
    terms = rules.terms(plan())
    assert (terms.approvers, terms.required, terms.allow_self) == (("SRISK",), 2, False)
    assert rules.terms(Plan("cancel", "", {})).required == 1


@pytest.mark.parametrize("pattern", ["gpu:1024", "GPU:*", "http://gpu:1024/"])
def test_a_machine_is_matched_with_or_without_its_scheme(pattern):
    rules = policy({"match": {"target": pattern}, "deny": "No."})
    assert rules.denial(plan("http://gpu:1024"))
    assert not rules.denial(plan())


@pytest.mark.parametrize(
    "approvals",
    [
        {"required": 2},
        {"allow_self": False},
        {"approvers": ["UBOB", "UBOB"], "required": 2},
        {"approvers": ["UBOB"], "rules": [{"match": {"job": "cancel"}, "required": 2}]},
    ],
)
def test_a_policy_that_nobody_could_satisfy_is_an_error(approvals):
    with pytest.raises(ValidationError, match="nobody could ever give"):
        BotFile.model_validate({"approvals": approvals})


def test_a_card_shows_each_value_with_its_type_and_nothing_hidden():
    arguments = {"n": "1", "x: 1": 2, "a\nb": "\u202e\u00a0\u3164\x7f\U000e0041动", "task": "t"}
    assert argument_lines(arguments) == [
        *('task: "t"', 'n: "1"', '"x: 1": 2'),
        r'"a\nb": "\u202e\u00a0\u3164\u007f\udb40\udc41动"',
    ]
    assert unstated(plan(live=False, legs=[{"size": 2}])) == {"legs.0.venue": "live"}


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("007", {"type": "string"}, "007"),
        (" +7 ", {"type": "integer"}, 7),
        ("+" + "9" * 400, {"type": "integer"}, "+" + "9" * 400),
        ("NaN", {"type": "number"}, "NaN"),
        (".5", {"type": "number"}, 0.5),
        ("Off", {"type": "boolean"}, False),
        ("MLP", {"enum": ["mlp"]}, "mlp"),
        ("600000, 000001", {"type": "array", "items": {"type": "string"}}, ["600000", "000001"]),
        ("1, a", {"type": "array", "items": True}, [1, "a"]),
        ("{“a”: 1}", {"type": "object"}, {"a": 1}),
    ],
    ids=lambda value: str(value)[:12],
)
def test_typed_text_takes_the_type_of_its_field_or_stays_text(text, field, value):
    assert from_text(text, field) == value
