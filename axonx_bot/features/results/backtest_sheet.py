"""Lays out one backtest's report. No figure stands without its window, its costs and its benchmark."""

from collections.abc import Sequence

from axonx_bot.features.results.backtest import USUAL_YEAR, Backtest
from axonx_bot.features.results.cautions import buying_back, cautions, formula_lines, other_benchmarks, staleness
from axonx_bot.features.results.chart import Chart
from axonx_bot.features.results.figures import Day, benchmark_curve, compound, drawdowns, figures_of
from axonx_bot.features.results.sheet import NONE, Sheet, Sheets, decimal, percent
from axonx_bot.features.results.verdicts.judgement import Judgement
from axonx_bot.features.results.verdicts.sheet import led_by_verdict
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.wording import Words


def backtest_sheets(judgement: Judgement, bought_back: float | None, clean: Clean) -> Sheets:
    status, backtest = judgement.run, judgement.backtest
    days = backtest.days
    figures = figures_of(days, backtest.days_a_year or USUAL_YEAR, backtest.risk_free_rate)
    equity, levels = compound(day.net_return for day in days), benchmark_curve(days)
    name = one_line(backtest.benchmark_name or NONE, 40, clean)

    def sheets(words: Words) -> list[Sheet]:
        universe = words("report.all_imported") if backtest.formula else one_line(backtest.universe[0], 60, clean)
        table = [
            (words("report.measure"), words("report.value")),
            (words("report.window"), window(days, words)),
            (words("report.universe"), universe),
            (words("report.top_n"), str(backtest.top_n)),
            (words("report.costs"), costs(backtest, words)),
            (words("report.net_return"), percent(figures.net_return)),
            (words("report.benchmark_return", name=name), percent(figures.benchmark_return)),
            (words("report.net_excess"), percent(figures.net_excess)),
            (words("report.annual_return"), percent(figures.annual_return)),
            (words("report.annual_excess"), percent(figures.annual_excess)),
            (words("report.volatility"), percent(figures.volatility)),
            (words("report.max_drawdown"), percent(figures.max_drawdown)),
            (words("report.benchmark_drawdown"), percent(figures.benchmark_drawdown)),
            (words("report.net_sharpe", rate=percent(backtest.risk_free_rate or 0)), decimal(figures.net_sharpe, 2)),
            (words("figure.benchmark_sharpe"), decimal(figures.benchmark_sharpe, 2)),
            (words("report.gross_sharpe"), decimal(figures.gross_sharpe, 2)),
            (words("report.rank_ic"), decimal(figures.rank_ic, 4)),
            (words("report.turnover"), percent(figures.turnover, 1)),
        ]
        chart = Chart(
            words("chart.title", task_id=status.task_id, top_n=backtest.top_n),
            [day.date for day in days],
            {words("chart.equity"): equity},
            dashed={words("chart.benchmark", name=name): [levels.get(day.date) for day in days]} if levels else {},
            below={words("chart.drawdown"): drawdowns(equity)},
        )
        notes = [
            *cautions(backtest, words),
            *buying_back(bought_back, words),
            *other_benchmarks(backtest, clean, words),
        ]
        sheet = Sheet(status.ref, [words("report.title", task_id=status.task_id), *notes], table, chart)
        return [
            led_by_verdict(sheet, judgement, words).led_by(
                *formula_lines(backtest, clean, words), *staleness(backtest, words)
            )
        ]

    return sheets


def window(days: Sequence[Day], words: Words) -> str:
    return words("report.days", start=days[0].date, end=days[-1].date, days=len(days))


def costs(backtest: Backtest, words: Words) -> str:
    buy, sell = (NONE if rate is None else f"{rate * 100:g}%" for rate in backtest.costs)
    return words("report.rates", buy=buy, sell=sell)
