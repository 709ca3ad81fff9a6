"""Lays out a comparison of backtests: one table, its warnings, and a chart of the leaders."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial

from axonx_bot.features.results.backtest_sheet import costs, window
from axonx_bot.features.results.cautions import buying_back, cautions, formula_lines, other_benchmarks, staleness
from axonx_bot.features.results.chart import Chart
from axonx_bot.features.results.comparison import Comparison, Entry, differences
from axonx_bot.features.results.figures import benchmark_curve, compound
from axonx_bot.features.results.run_table import Column, run_table, task_names
from axonx_bot.features.results.sheet import NONE, Sheet, decimal, percent, quoted
from axonx_bot.features.results.verdicts.judgement import Judgement
from axonx_bot.features.results.verdicts.sheet import led_by_verdict, suspicion
from axonx_bot.runs.labels import Labels
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.wording import Words

LEADERS = 5
MAX_NAMED = 5
MAX_CAUTIONS = 6
FIGURES: dict[str, Callable[[float | None], str]] = {
    "net_return": percent,
    "benchmark_return": percent,
    "net_excess": percent,
    "net_sharpe": partial(decimal, digits=2),
    "gross_sharpe": partial(decimal, digits=2),
    "benchmark_sharpe": partial(decimal, digits=2),
    "max_drawdown": percent,
    "benchmark_drawdown": percent,
    "rank_ic": partial(decimal, digits=4),
    "annual_return": percent,
    "volatility": percent,
    "win_rate": partial(percent, digits=1),
    "turnover": partial(percent, digits=1),
}


class ComparisonSheet:
    """`bought_back` is that of the first entry, and `left_out` names the runs that did not succeed."""

    def __init__(
        self,
        comparison: Comparison,
        labels: Labels,
        clean: Clean,
        *,
        winner: Judgement | None = None,
        left_out: Sequence[str] = (),
        sources_differ: bool = False,
        bought_back: float | None = 0.0,
    ) -> None:
        self._comparison, self._entries, self._clean = comparison, comparison.entries, clean
        self._left_out, self._sources_differ, self._bought_back = left_out, sources_differ, bought_back
        self._winner = winner
        self._runs = [entry.candidate.run for entry in self._entries]
        self._labels = labels
        self._names = {entry.candidate: labels.of[entry.candidate.run.ref] for entry in self._entries}
        self._differences = differences([entry.candidate.backtest for entry in self._entries])
        self._is_one_window = len({_dates(entry) for entry in self._entries}) == 1

    def __call__(self, words: Words) -> list[Sheet]:
        comparison, first = self._comparison, self._entries[0]
        table = run_table(self._runs, self._labels, self._columns(words), self._clean, words)
        title = (
            "compare.title"
            if comparison.ranked
            else "compare.unranked"
            if comparison.other_dates
            else "compare.sensitivity"
        )
        measure = words(f"figure.{comparison.rank_by}")
        lines = [
            words(title, runs=len(self._runs), tasks=task_names(self._runs), measure=measure),
            " · ".join(self._terms(words)),
            *(f"{line} ({self._named([first])})" for line in formula_lines(first.backtest, self._clean, words)),
            *self._set_apart(words),
            *self._warnings(words),
            *self._of_each(lambda entry: cautions(entry.backtest, words), words),
            *(f"{line} ({self._named([first])})" for line in buying_back(self._bought_back, words)),
            *other_benchmarks(first.backtest, self._clean, words),
            *self._cut_formulas(table.rows, words),
            *table.notes,
        ]
        winner = self._runs[0].ref if comparison.ranked else None
        sheet = Sheet(winner, list(filter(None, lines)), table.rows, self._chart(words), "comparison", table.csv)
        others = self._entries[1:] if self._winner else self._entries
        suspects = [
            f"{line} ({self._named([entry])})"
            for entry in others
            for line in suspicion(entry.candidate.backtest, words)
        ]
        if len(suspects) > MAX_NAMED:
            suspects[MAX_NAMED:] = [words("verdict.more_suspects", count=len(suspects) - MAX_NAMED)]
        sheet = sheet.led_by(*suspects)
        if self._winner:
            sheet = led_by_verdict(sheet, self._winner, words, words("verdict.winner", name=self._named([first])))
        return [sheet.led_by(*self._of_each(lambda entry: staleness(entry.candidate.backtest, words), words))]

    def _columns(self, words: Words) -> list[Column]:
        """The figure that ranks the runs comes straight after their names."""
        comparison, entries, ranked = self._comparison, self._entries, len(self._comparison.ranked)
        backtests = [entry.backtest for entry in entries]
        names = [name for name in FIGURES if not (self._is_one_window and name.startswith("benchmark"))]
        names.sort(key=lambda name: not ranked or name != comparison.rank_by)
        figures = []
        for name in names:
            values = [getattr(entry.figures, name) for entry in entries]
            figures.append(Column(words(f"figure.{name}"), list(map(FIGURES[name], values)), values))
        terms = []
        if not self._is_one_window:
            terms.append(
                Column(
                    words("report.window"), [words("compare.dates", start=a, end=b) for a, b in map(_dates, entries)]
                )
            )
        if comparison.other_costs and "compare.costs" in self._differences:
            terms.append(Column(words("report.costs"), [costs(backtest, words) for backtest in backtests]))
        if "compare.sizes" in self._differences:
            terms.append(Column(words("report.top_n"), [str(backtest.top_n) for backtest in backtests]))
        run = Column(words("compare.run"), list(self._names.values()))
        if not ranked:
            return [run, *terms, *figures]
        places = Column("#", [str(place + 1) if place < ranked else NONE for place in range(len(entries))])
        return [places, run, figures[0], *terms, *figures[1:]]

    def _terms(self, words: Words) -> list[str]:
        """Gives what the ranked runs have in common, or else what all have."""
        entries = self._comparison.ranked or self._entries
        backtest, figures = entries[0].backtest, entries[0].figures
        is_one_window = len({_dates(entry) for entry in entries}) == 1
        terms = [window(backtest.days, words)] if is_one_window else []
        if "compare.sizes" not in self._differences:
            terms.append(f"Top {backtest.top_n}")
        if len({entry.backtest.costs for entry in entries}) == 1:
            terms.append(words("compare.at_costs", rates=costs(backtest, words)))
        if figures.benchmark_return is not None:
            shown = {name: show(getattr(figures, name)) for name, show in FIGURES.items()}
            key = "compare.benchmark" if is_one_window else "compare.benchmark_name"
            terms.append(words(key, name=quoted(self._benchmark_name()), **shown))
        return terms

    def _cut_formulas(self, rows: Sequence[Sequence[str]], words: Words) -> list[str]:
        """Gives the other leaders' formulas that the table does not show whole."""
        shown = {cell for row in rows for cell in row}
        shown |= {first.text} if (first := self._entries[0].backtest.formula) else set()
        return [
            f"{line} ({self._named([entry])})"
            for entry in self._entries[1:LEADERS]
            if entry.backtest.formula and entry.backtest.formula.text not in shown
            for line in formula_lines(entry.backtest, self._clean, words)
        ]

    def _set_apart(self, words: Words) -> list[str]:
        comparison = self._comparison
        groups = {"compare.other_dates": comparison.other_dates, "compare.other_costs": comparison.other_costs}
        return [words(key, names=self._named(group)) for key, group in groups.items() if group and comparison.ranked]

    def _warnings(self, words: Words) -> list[str]:
        comparison, ranked = self._comparison, self._comparison.ranked
        of_race = differences([entry.candidate.backtest for entry in ranked])
        keys = [key for key in self._differences if key in of_race or key not in ("compare.windows", "compare.costs")]
        keys += ["compare.costs"] * (not ranked and not comparison.other_costs and "compare.costs" in self._differences)
        # Benchmarks are told apart by their returns, since every run calls the mean of its own stocks `universe`.
        # The first day is left out, because a run that opens on it has no benchmark yet.
        totals = {
            percent(compound(day.benchmark_return or 0 for day in entry.backtest.days[1:])[-1])
            for entry in ranked
            if entry.figures.benchmark_return is not None
        }
        keys += ["compare.sources"] * self._sources_differ + ["compare.benchmarks"] * (len(totals) > 1)
        lines = [
            words(key, year=f"{comparison.days_a_year:g}", rate=percent(comparison.risk_free_rate)) for key in keys
        ]
        opening = [entry for entry in ranked if entry.backtest.days[0].is_opening]
        if totals and 0 < len(opening) < len(ranked):
            lines.append(words("compare.opening", names=self._named(opening)))
        if len(tied := [entry for entry in ranked if _has_same_returns(entry, ranked[0])]) > 1:
            lines.insert(0, words("compare.tied", names=self._named(tied)))
        if self._left_out:
            lines.append(words("compare.left_out", names=_some(self._left_out)))
        return lines

    def _of_each(self, say: Callable[[Entry], list[str]], words: Words) -> list[str]:
        """Gives each caution once, with the runs that it is about unless it is about all."""
        about: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._entries:
            for line in say(entry):
                about[line].append(entry)
        lines = [
            line if len(entries) == len(self._entries) else f"{line} ({self._named(entries)})"
            for line, entries in list(about.items())[:MAX_CAUTIONS]
        ]
        rest = [entry for entries in list(about.values())[MAX_CAUTIONS:] for entry in entries]
        return [*lines, words("compare.more_cautions", names=self._named(rest))] if rest else lines

    def _chart(self, words: Words) -> Chart:
        ranked = self._comparison.ranked
        drawn = (ranked or self._entries)[:LEADERS]
        dates = sorted({day.date for entry in drawn for day in entry.backtest.days})
        curves = {}
        for place, entry in enumerate(drawn, 1):
            days = entry.backtest.days
            levels = dict(zip((day.date for day in days), compound(day.net_return for day in days), strict=True))
            curves[f"{place}. " * bool(ranked) + self._names[entry.candidate]] = [levels.get(day) for day in dates]
        # Each separate window has a benchmark of its own, which starts again at one.
        benchmark: dict[date, float] = {}
        starts = set[date]()
        for entry in sorted(drawn, key=lambda entry: -len(entry.backtest.days)):
            if not (curve := benchmark_curve(entry.backtest.days)).keys() & benchmark.keys():
                benchmark |= curve
                starts.add(_dates(entry)[0])
        # A gap at each later start keeps the line from joining two windows.
        benchmark = {day: level for day, level in benchmark.items() if day == dates[0] or day not in starts}
        name = words("chart.benchmark", name=self._benchmark_name())
        title = words(
            "chart.leaders" if ranked else "chart.unranked", shown=len(drawn), total=len(ranked or self._entries)
        )
        return Chart(title, dates, curves, dashed={name: [benchmark.get(day) for day in dates]} if benchmark else {})

    def _benchmark_name(self) -> str:
        return one_line(self._entries[0].backtest.benchmark_name or NONE, 40, self._clean)

    def _named(self, entries: Sequence[Entry]) -> str:
        return _some(list(dict.fromkeys(self._names[entry.candidate] for entry in entries)))


def _dates(entry: Entry) -> tuple[date, date]:
    return entry.backtest.days[0].date, entry.backtest.days[-1].date


def _has_same_returns(entry: Entry, other: Entry) -> bool:
    return all(a.net_return == b.net_return for a, b in zip(entry.backtest.days, other.backtest.days, strict=True))


def _some(names: Sequence[str]) -> str:
    more = [f"+{len(names) - MAX_NAMED}"] if len(names) > MAX_NAMED else []
    return ", ".join([*map(quoted, names[:MAX_NAMED]), *more])
