"""Checks a quiet schedule's condition, words it for a card, and reads it as a person types it."""

import math
import re
from datetime import date
from decimal import Decimal
from typing import get_args
from unicodedata import normalize

import numpy as np

from axonx_bot.features.results.backtest import USUAL_YEAR
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS
from axonx_bot.features.schedules.settings import Condition, Figure, When
from axonx_bot.wording import Words

FIGURES: tuple[Figure, ...] = get_args(Figure)
MAX_DAYS = 5000
_RATIOS = ("net_sharpe", "rank_ic")
"""The other figures are shown as percentages."""
_NEED_MANY_DAYS = ("net_sharpe", "volatility")
_RANGES = {"net_return": (-1, math.inf), "max_drawdown": (-1, 0), "volatility": (0, math.inf), "rank_ic": (-1, 1)}
_SPELLINGS = {
    spelling: name for name in FIGURES for spelling in (name.replace("_", ""), name.partition("_")[2] or name)
}
_CHINESE = {
    "净?夏普(比率)?": "sharpe",
    "净?超额(收益)?": "excess",
    "净?收益率?": "return",
    "(最大)?回撤": "drawdown",
    "(年化)?波动率": "volatility",
    "低于|小于|跌破": "below",
    "高于|大于": "above",
    "最近|个交易日的?|[日天]的?": " ",
}
_TYPED = re.compile(r"(\D*)(\d{1,9})(?:[ -]*days?)?(\D*?)(below|under|<|above|over|>) ?([+-]?\d*\.?\d+) ?(%?)")


def check_condition(condition: Condition, words: Words) -> None:
    """Refuses one that could never be checked, and one that would hold always or never."""
    figure, least = condition.figure, LEAST_DAYS if condition.figure in _NEED_MANY_DAYS else 1
    if (condition.below is None) == (condition.above is None):
        raise words.refusal("condition.one_side")
    if not least <= condition.days <= MAX_DAYS:
        raise words.refusal("condition.bad_days", figure=figure, least=least, most=MAX_DAYS)
    lowest, highest = _RANGES.get(figure, (-math.inf, math.inf))
    if not lowest < condition.limit < highest:
        raise words.refusal("condition.bad_limit", figure=figure, limit=condition.limit, lowest=lowest, highest=highest)


def condition_from_text(text: str, words: Words) -> Condition:
    """Reads what `as_text` writes, and also such as "Sharpe 60 < 0.8" or "20-day drawdown under -10%"."""
    plain = " ".join(normalize("NFKC", text[:200]).lower().replace("\N{MINUS SIGN}", "-").split())
    for chinese, english in _CHINESE.items():
        plain = re.sub(chinese, english, plain)
    found = _TYPED.fullmatch(plain)
    if not (found and (figure := _SPELLINGS.get(re.sub(r"[ _,]", "", found[1] + found[3])))):
        raise words.refusal("condition.unreadable", figures=", ".join(FIGURES))
    side = "below" if found[4] in ("below", "under", "<") else "above"
    limit = float(Decimal(found[5]) / (100 if found[6] else 1))
    check_condition(condition := Condition(figure=figure, days=int(found[2]), **{side: limit}), words)
    return condition


def as_text(condition: Condition) -> str:
    return f"{condition.days}-day {condition.figure} {condition.side} {Decimal(str(condition.limit)):f}"


def phrases(condition: Condition, words: Words) -> dict[str, object]:
    """Gives the values for a phrase that names the condition."""
    limit = f"{condition.limit:.10g}" if condition.figure in _RATIOS else f"{100 * condition.limit:.10g}%"
    figure, side = words(f"conditionfigure.{condition.figure}"), words(f"conditionside.{condition.side}")
    return {"figure": figure, "days": condition.days, "side": side, "limit": limit}


def first_check(when: When) -> date | None:
    """Gives the earliest day on which the days after `figures_after` fill the condition's window."""
    if not (when.notify_if and when.figures_after):
        return None
    day: date = np.busday_offset(when.figures_after, when.notify_if.days, roll="backward").item()
    return day


def noise_caution(condition: Condition, words: Words) -> list[str]:
    """An annualised Sharpe ratio has a standard error of about one over the root of its window in years."""
    if condition.figure == "net_sharpe":
        return [words("quiet.noisy_sharpe", days=condition.days, error=math.sqrt(USUAL_YEAR / condition.days))]
    return [words("quiet.noisy")] if condition.days < USUAL_YEAR else []


def shown(value: float, condition: Condition) -> str:
    """Adds digits until the value no longer looks the same as the limit."""
    style = "f" if condition.figure in _RATIOS else "%"
    specs = [f"z.{digits}{style}" for digits in range(4 if condition.figure == "rank_ic" else 2, 9)]
    return format(value, next((one for one in specs if format(value, one) != format(condition.limit, one)), specs[0]))
