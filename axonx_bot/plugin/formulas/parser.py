"""Reads a formula's text into its tree, or refuses it with a position and a hint."""

import math
import re
from dataclasses import dataclass
from difflib import get_close_matches

from axonx_bot.plugin.formulas.errors import FormulaError
from axonx_bot.plugin.formulas.syntax import (
    LEAST_WINDOW,
    MAX_CHARACTERS,
    MAX_DEPTH,
    MAX_OPERATORS,
    MAX_WINDOW,
    PARAMETERS,
    SHARE,
    WINDOW,
    Call,
    Field,
    Formula,
    Number,
    parts,
    usage,
)

# A higher rank binds more tightly.
EITHER, BOTH, COMPARISON, SUM, PRODUCT, SIGN, POWER = range(7)
_INFIX = {
    "|": ("Or", EITHER),
    "&": ("And", BOTH),
    ">": ("Gt", COMPARISON),
    ">=": ("Ge", COMPARISON),
    "<": ("Lt", COMPARISON),
    "<=": ("Le", COMPARISON),
    "==": ("Eq", COMPARISON),
    "!=": ("Ne", COMPARISON),
    "+": ("Add", SUM),
    "-": ("Sub", SUM),
    "*": ("Mul", PRODUCT),
    "/": ("Div", PRODUCT),
    "**": ("Power", POWER),
}
_OPERATORS = {name.lower(): name for name in PARAMETERS}
# Other notations' names are only suggested, since their operators may differ in detail.
_OTHER_NAMES = {"ma": "Mean", "sma": "Mean", "avg": "Mean", "delay": "Ref", "shift": "Ref", "lag": "Ref", "ln": "Log"}
# An operator that is given the wrong arguments was often meant as this one.
_CONFUSED_WITH = {"Rank": "CSRank", "CSRank": "Rank", "Max": "Greater", "Min": "Less"}
_NEEDS_A_DAY = ("Ref", "Delta", "EMA")
"""For all other operators a window of 0 is all the past. Qlib's Ref(x, 0) is the first day, which few would expect."""

# A Chinese keyboard or a word processor gives these for the plain signs.
_PLAIN = str.maketrans("（），＄＋－−–＊×／÷＞＜＝！", "(),$+---**//><=!")
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<field>\$\w+)|(?P<name>[^\W\d]\w*)"
    r"|(?P<sign>\*\*|[<>=!]=|\S)|(?P<end>\Z)"
)


@dataclass(frozen=True)
class _Token:
    kind: str | None
    text: str
    position: int


def parse(text: str) -> Formula:
    """Raises FormulaError. Whether the fields exist is known only once there are prices."""
    if len(text) > MAX_CHARACTERS:
        raise FormulaError("formula.too_long", text, MAX_CHARACTERS + 1, limit=MAX_CHARACTERS)
    return _Parser(text).whole()


def canonical(text: str) -> str:
    """Gives one spelling for formulas that differ only in how they are written. Any other text stays as it is."""
    try:
        return str(parse(text))
    except FormulaError:
        return text


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        matches = _TOKEN.finditer(text.translate(_PLAIN))
        self._tokens = [_Token(match.lastgroup, match[0], match.start() + 1) for match in matches]
        self._at = self._operators = 0

    def whole(self) -> Formula:
        formula = self._expression(EITHER, depth=0)
        if self._next.kind != "end":
            key = {")": "formula.unopened", ",": "formula.one_formula"}.get(self._next.text, "formula.needs_operator")
            raise self._error(key, self._next)
        if not any(isinstance(part, Field) for part in parts(formula)):
            raise self._error("formula.no_field", self._tokens[0])
        return formula

    @property
    def _next(self) -> _Token:
        return self._tokens[self._at]

    def _take(self) -> _Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def _error(self, key: str, token: _Token, /, **details: object) -> FormulaError:
        return FormulaError(key, self._text, token.position, **details)

    def _expression(self, least_rank: int, depth: int) -> Formula:
        """Reads values for as long as the signs between them have at least this rank."""
        if depth > MAX_DEPTH:
            raise self._error("formula.too_deep", self._next, limit=MAX_DEPTH)
        left, last_rank = self._value(depth), None
        while self._next.text in _INFIX and _INFIX[self._next.text][1] >= least_rank:
            sign = self._take()
            operator, rank = _INFIX[sign.text]
            if rank == last_rank == COMPARISON:
                raise self._error("formula.chained", sign)
            # A power groups from the right, so a row of them nests.
            right = self._expression(SIGN, depth + 1) if rank == POWER else self._expression(rank + 1, depth)
            left, last_rank = self._counted(Call(operator, (left, right)), sign), rank
        return left

    def _value(self, depth: int) -> Formula:
        token = self._take()
        if token.kind == "number":
            if not math.isfinite(float(token.text)):
                raise self._error("formula.huge_number", token)
            return Number(float(token.text))
        if token.kind == "field":
            return Field(token.text[1:].lower(), token.position)
        if token.kind == "name":
            return self._call(token, depth)
        if token.text == "(":
            inner = self._expression(EITHER, depth + 1)
            self._close(token)
            return inner
        if token.text == "+":
            return self._expression(SIGN, depth + 1)
        if token.text == "-":
            inner = self._expression(SIGN, depth + 1)
            if isinstance(inner, Number):
                return Number(0 - inner.value)
            return self._counted(Call("Mul", (Number(-1.0), inner)), token)
        raise self._error("formula.needs_value", token)

    def _close(self, opening: _Token) -> None:
        token = self._take()
        if token.kind == "end":
            raise self._error("formula.unclosed", opening)
        if token.text != ")":
            raise self._error("formula.needs_operator", token)

    def _call(self, name: _Token, depth: int) -> Call:
        operator, opening = self._operator(name), self._take()
        arguments = [(self._next, self._expression(EITHER, depth + 1))] if self._next.text != ")" else []
        while self._next.text == ",":
            self._take()
            arguments.append((self._next, self._expression(EITHER, depth + 1)))
        self._close(opening)
        if len(arguments) != len(PARAMETERS[operator]):
            raise self._error("formula.usage", name, usage=_usages(operator))
        operands, numbers = [], []
        for parameter, (start, argument) in zip(PARAMETERS[operator], arguments, strict=True):
            if parameter in (WINDOW, SHARE):
                numbers.append(self._number(operator, parameter, start, argument))
            else:
                operands.append(argument)
        return self._counted(Call(operator, tuple(operands), tuple(numbers)), name)

    def _operator(self, name: _Token) -> str:
        lower = name.text.lower()
        if self._next.text != "(":
            if lower in _OPERATORS:
                raise self._error("formula.usage", name, usage=usage(_OPERATORS[lower]))
            raise self._error("formula.bare_field", name, name=lower[:40])
        if lower in _OPERATORS:
            return _OPERATORS[lower]
        known = _OPERATORS | _OTHER_NAMES
        if near := get_close_matches(lower.removeprefix("ts_"), known, n=1):
            raise self._error("formula.near_operator", name, usage=usage(known[near[0]]))
        raise self._error("formula.unknown_operator", name, names=", ".join(PARAMETERS))

    def _number(self, operator: str, parameter: str, start: _Token, argument: Formula) -> float:
        """This is all that keeps a formula from the future: every window is a plain number that is not negative."""
        if not isinstance(argument, Number):
            raise self._error("formula.computed", start, parameter=parameter, usage=_usages(operator))
        value = argument.value
        if parameter == SHARE:
            if not 0 <= value <= 1:
                raise self._error("formula.share", start, usage=usage(operator))
            return value
        if value < 0:
            raise self._error("formula.future", start)
        if operator == "EMA" and 0 < value < 1:
            return value
        if value == 0 and operator not in _NEEDS_A_DAY:
            return 0
        least = LEAST_WINDOW.get(operator, 1)
        if not (value.is_integer() and least <= value <= MAX_WINDOW):
            raise self._error("formula.window", start, usage=usage(operator), least=least, most=MAX_WINDOW)
        return int(value)

    def _counted(self, call: Call, token: _Token) -> Call:
        self._operators += 1
        if self._operators > MAX_OPERATORS:
            raise self._error("formula.too_large", token, limit=MAX_OPERATORS)
        return call


def _usages(operator: str) -> str:
    return " / ".join(usage(name) for name in (operator, _CONFUSED_WITH.get(operator)) if name)
