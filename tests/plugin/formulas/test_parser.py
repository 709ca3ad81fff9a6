"""What a formula's text means, and what is said of one that is wrong."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from axonx_bot.features.plans.forms import swept_values
from axonx_bot.plugin.formula_backtest.inputs import NOTATION, FormulaInput
from axonx_bot.plugin.formulas import FormulaError, canonical, parse
from axonx_bot.plugin.formulas.operators import ACROSS_STOCKS, OVER_DAYS, ROW_BY_ROW
from axonx_bot.plugin.formulas.syntax import PARAMETERS, WINDOW
from axonx_bot.wording import Words

SAME = {
    "$a + $b * 2": "Add($a, Mul($b, 2))",
    "$a - $b - $c": "Sub(Sub($a, $b), $c)",
    "-$a ** 2": "Mul(-1, Power($a, 2))",
    "$a ** 2 ** -1": "Power($a, Power(2, -1))",
    "$a > 1 & $b <= 2 | $c != 3": "Or(And(Gt($a, 1), Le($b, 2)), Ne($c, 3))",
    " mean( ($CLOSE),\r\n5.0 ) ": "Mean($close, 5)",
    "Ref（＄close，5）÷ $市盈率 − 1e-12": "Sub(Div(Ref($close, 5), $市盈率), 1e-12)",
}
REFUSED = {
    "": (1, "a value is needed"),
    "Ref($close, -1)": (13, "would read the future"),
    "Ref($close, 0 - 1)": (13, "cannot be computed"),
    "Mean($close, $volume)": (14, "cannot be computed"),
    "Mean($close, 2.5)": (14, "whole number of days from 1 to 5000"),
    "Mean($close, 5001)": (14, "from 1 to 5000"),
    "Std($close, 1)": (13, "from 2 to"),
    "Ref($close, 0)": (13, "from 1 to"),
    "Quantile($close, 5, 80)": (21, "between 0 and 1"),
    "1 + ts_mean($close, 5)": (5, "Did you mean Mean(x, N)?"),
    "Rank($close)": (1, "Rank(x, N) / CSRank(x)"),
    "close / 2": (1, "as in $close"),
    "Mean($close, 5": (5, "never closed"),
    "$close)": (7, "closes nothing"),
    "$close, $open": (7, "sweep it in a plan"),
    "1 < $close < 2": (12, "two values at a time"),
    "1 + 2": (1, "same score"),
    "$close * 1e999": (10, "too large"),
    "__import__('os')": (1, "no such operator"),
    "$close.__class__": (7, "join values"),
    "$close" + " " * 1000: (1001, "at most 1000 characters"),
    "(" * 400 + "$a" + ")" * 400: (32, "at most 30 deep"),
    "-" * 900 + "$a": (32, "at most 30 deep"),
    "+".join(["$a"] * 102): (303, "at most 100 operators"),
}


def test_spellings_of_one_formula_are_the_same():
    assert {text: canonical(text) for text in SAME} == SAME


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: text[:25])
def test_a_wrong_formula_gets_its_position_and_a_hint_in_either_language(text):
    position, hint = REFUSED[text]
    with pytest.raises(FormulaError, match=f"^At character {position}, .*{re.escape(hint)}") as raised:
        parse(text)
    assert raised.value.worded(Words("zh")).startswith(f"第 {position} 个字符")


def test_no_operator_takes_a_negative_window():
    for name in (name for name, parameters in PARAMETERS.items() if WINDOW in parameters):
        arguments = [{WINDOW: "-5", "q": "0.5"}.get(parameter, "$close") for parameter in PARAMETERS[name]]
        with pytest.raises(FormulaError, match="future"):
            parse(f"{name}({', '.join(arguments)})")


@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"()-,.$5 \n", "**", ">", "$a", "Ref(", "If(", "e", "²", "\0"])).map("".join))
def test_any_text_is_either_read_or_refused(text):
    try:
        formula = parse(text)
    except FormulaError as error:
        assert 1 <= error.position <= len(text) + 1
    else:
        assert parse(str(formula)) == formula


def test_every_operator_can_be_computed_and_is_taught_to_the_model():
    assert {*ROW_BY_ROW, *OVER_DAYS, *ACROSS_STOCKS} == set(PARAMETERS)
    written_as_signs = {"Add", "Sub", "Mul", "Div", "Gt", "Ge", "Lt", "Le", "Eq", "Ne", "And", "Or"}
    assert set(PARAMETERS) - set(re.findall(r"\w+", NOTATION)) == written_as_signs
    assert parse(NOTATION.rpartition(": ")[2])


@pytest.mark.parametrize("typed", ["{}, {}", "[{}, {}]", '["{}", "{}"]', "{}，{}"])
def test_a_typed_sweep_is_split_only_between_its_formulas(typed):
    formulas = ["($high - $low) / Mean($close, 5)", "-Corr($close, $volume, 20)"]
    assert swept_values("formula", typed.format(*formulas), FormulaInput.model_json_schema()) == formulas
