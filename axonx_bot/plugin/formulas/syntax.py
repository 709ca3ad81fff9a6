"""The tree that a formula is parsed into, and the closed set of operators that it can hold."""

from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_CHARACTERS = 1000
MAX_OPERATORS = 100
MAX_DEPTH = 30
MAX_WINDOW = 5000

WINDOW, SHARE = "N", "q"
"""These two parameters take a plain number. Any other takes a formula."""

_GROUPS = {
    ("x",): "Abs Sign Log Not CSRank CSZScore CSDemean",
    ("x", "y"): "Add Sub Mul Div Power Greater Less Gt Ge Lt Le Eq Ne And Or",
    ("condition", "x", "y"): "If",
    ("x", WINDOW): (
        "Ref Delta Mean Sum Count Std Var Skew Kurt Max Min Med IdxMax IdxMin Rank Slope Rsquare Resi EMA WMA"
    ),
    ("x", WINDOW, SHARE): "Quantile",
    ("x", "y", WINDOW): "Corr Cov",
}
PARAMETERS: dict[str, tuple[str, ...]] = {name: group for group, names in _GROUPS.items() for name in names.split()}
LEAST_WINDOW = {"Std": 2, "Var": 2, "Skew": 3, "Kurt": 4, "Slope": 2, "Rsquare": 2, "Resi": 2, "Corr": 2, "Cov": 2}
"""With fewer days, these operators never have a value."""


@dataclass(frozen=True)
class Number:
    value: float

    def __str__(self) -> str:
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True)
class Field:
    name: str
    position: int = field(default=1, compare=False)

    def __str__(self) -> str:
        return f"${self.name}"


@dataclass(frozen=True)
class Call:
    operator: str
    operands: tuple["Formula", ...]
    numbers: tuple[float, ...] = ()
    """These are the window and the share, for an operator that takes them."""

    def __str__(self) -> str:
        """Formulas that differ only in spaces, letter case or spare brackets give the same text."""
        return f"{self.operator}({', '.join(map(str, (*self.operands, *map(Number, self.numbers))))})"


type Formula = Number | Field | Call


def usage(operator: str) -> str:
    return f"{operator}({', '.join(PARAMETERS[operator])})"


def lookback(formula: Formula) -> int:
    """Gives how many earlier days the formula reads once all its windows have filled."""
    if not isinstance(formula, Call):
        return 0
    window = int(formula.numbers[0]) if formula.numbers else 0
    own = window if formula.operator in ("Ref", "Delta") else max(window - 1, 0)
    return own + max(map(lookback, formula.operands))


def parts(formula: Formula) -> Iterator[Formula]:
    """Gives the formula and everything in it."""
    yield formula
    if isinstance(formula, Call):
        for operand in formula.operands:
            yield from parts(operand)
