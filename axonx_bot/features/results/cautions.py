"""Says what a reader must know before trusting a backtest's figures, in reports, rankings and `find_runs` alike."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from axonx_bot.features.results.backtest import Backtest
from axonx_bot.features.results.figures import Day, benchmark_days, matched_days, varies
from axonx_bot.features.results.formula_runs import FormulaRun
from axonx_bot.features.results.sheet import percent, quoted
from axonx_bot.features.results.verdicts.verdict import LEAST_DAYS
from axonx_bot.plugin.formulas.syntax import MAX_CHARACTERS
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.wording import Words

FRESH_DAYS = 4
"""A repeating run's data can be this old after a long weekend."""
QUIET_DAYS = 5
"""This many days with no signal or no holding are not worth a caution."""
IDLE_SHARE = 0.05
UNFILLED_DAYS = 21
TIED_SHARE = 0.2
HEAVY_WEIGHT = 3
"""A holding is worth a caution once it grows to this many times an equal share."""


def staleness(backtest: Backtest, words: Words) -> list[str]:
    """These cautions come before all others, since they change what every figure means."""
    days, lines = backtest.days, stale_data(backtest, words)
    idle = sum(not day.is_invested for day in days)
    if idle > max(QUIET_DAYS, IDLE_SHARE * len(days)) and not _days_after_signals(days, backtest.holding_days or 0):
        lines.append(words("report.idle", idle=idle, days=len(days)))
    return lines


def stale_data(backtest: Backtest, words: Words) -> list[str]:
    """Says if the prices or the signals have stopped coming."""
    days, lines = backtest.days, []
    if backtest.repeated_on and (age := (backtest.repeated_on - days[-1].date).days) > FRESH_DAYS:
        lines.append(words("report.old_data", end=days[-1].date, age=age))
    if after := _days_after_signals(days, backtest.holding_days or 0):
        lines.append(words("report.signals_end", end=days[-after - 1].date, after=after, days=len(days)))
    return lines


def cautions(backtest: Backtest, words: Words) -> list[str]:
    days, known = backtest.days, benchmark_days(backtest.days)
    is_short, is_matched = len(days) < LEAST_DAYS, bool(matched_days(days))
    applies = {
        "report.incomplete": backtest.incomplete,
        "report.blank_days": backtest.blank_days,
        "report.short": is_short,
        "report.steady": not is_short and not varies([day.net_return for day in days]),
        "report.no_benchmark": not known,
        "report.partial_benchmark": known and not is_matched,
        "report.benchmark_gaps": is_matched and known < len(days) - 1,
    }
    lines = [words(key, least=LEAST_DAYS, known=known, days=len(days) - 1) for key, does in applies.items() if does]
    return [*of_formula(backtest.formula, backtest.top_n, days[-1].date, words), *lines] if backtest.formula else lines


def of_formula(run: FormulaRun, top_n: int, end: date, words: Words) -> list[str]:
    applies = {
        "report.no_delay": run.delay == 0,
        "report.unfilled": run.unfilled_days > UNFILLED_DAYS,
        "report.ties": run.tied_share > TIED_SHARE,
        "report.delisted": run.delisted_holdings,
        "report.heavy": run.largest_weight * top_n > HEAVY_WEIGHT,
        "report.survivors": run.survivors_only,
    }
    shares = {"share": percent(run.tied_share, 0), "weight": percent(run.largest_weight, 0)}
    return [
        words(key, count=run.delisted_holdings, days=run.unfilled_days, end=end, **shares)
        for key, does in applies.items()
        if does
    ]


def formula_lines(backtest: Backtest, clean: Clean, words: Words) -> list[str]:
    """The formula is never cut, since it is the strategy."""
    if not (run := backtest.formula):
        return []
    text = quoted(one_line(" ".join(run.text.split()), 2 * MAX_CHARACTERS, clean))
    days = int(backtest.holding_days or 1)
    reviews = words("report.reviewed_daily" if days == 1 else "report.reviewed", days=days)
    return [f"{words('report.formula', formula=text, delay=run.delay)} · {reviews}"]


def other_benchmarks(backtest: Backtest, clean: Clean, words: Words) -> list[str]:
    names = one_line(", ".join(backtest.other_benchmarks), 200, clean)
    return [words("report.other_benchmarks", names=quoted(names))] if names and backtest.benchmark_name else []


def buying_back(share: float | None, words: Words) -> list[str]:
    """`share` is what `Backtests.bought_back` gave."""
    if share is None:
        return [words("report.may_buy_back")]
    return [words("report.buys_back", share=percent(share, 0))] if share >= 0.01 else []


def _days_after_signals(days: Sequence[Day], holding_days: float) -> int:
    """Counts the days after the last signal, unless a holding period or the signals' own rhythm explains them."""
    signals = [index for index, day in enumerate(days) if day.has_signal]
    after = len(days) - 1 - signals[-1] if signals else 0
    gaps = sorted(later - earlier for earlier, later in pairwise(signals)) or [0]
    return after if after > max(holding_days, gaps[len(gaps) // 2]) + QUIET_DAYS else 0
