"""Reads a finished stock backtest: its days, and the settings that its figures depend on."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from axonx_bot.features import Context
from axonx_bot.features.results.figures import Day, covers_nearly_all, finite
from axonx_bot.features.results.formula_runs import FormulaRun, formula_run
from axonx_bot.runs.tables import TaskTable, tables_of
from axonx_bot.service import ServiceError, Status, read_patiently
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import fold

USUAL_TOP_N = 10
USUAL_YEAR = 252
MAX_ORDERS, MAX_COPIED_ORDERS = 2_000_000, 50_000
_SIGNAL_COLUMNS = ("rank_ic", "candidate_count")


@dataclass(frozen=True)
class Backtest:
    """This is one portfolio size on the default universe. A setting that the engine does not record is None."""

    top_n: int
    days: tuple[Day, ...]
    blank_days: int
    """This many rows had no net return, and are not among `days`."""
    benchmark_name: str | None
    universe: tuple[str, Mapping[str, Any]]
    """These are its label and its parameters."""
    costs: tuple[float | None, float | None]
    """These are the rates for buying and for selling."""
    days_a_year: float | None
    risk_free_rate: float | None
    incomplete: bool
    other_benchmarks: Sequence[str] = ()
    holding_days: float | None = None
    repeated_on: date | None = None
    """The run repeats by itself, ran on this day, and has no end date, so its data was meant to be fresh."""
    formula: FormulaRun | None = None


def has_backtest(status: Status) -> bool:
    """AxonX checks the fields of a backtest's contract, but a Task can have that type and not keep the contract."""
    universes = status.output_params.get("universes")
    universe = universes.get(str(status.output_params.get("default_universe"))) if isinstance(universes, dict) else None
    return isinstance(universe, dict) and "dimensions" in universe


def usual_size(sizes: Sequence[int]) -> int:
    return min(sizes, key=lambda size: (abs(size - USUAL_TOP_N), size))


class Backtests:
    """Its methods raise Refusal in the thread's language, and ServiceError where AxonX gives no answer."""

    def __init__(self, context: Context) -> None:
        self._store, self._runs, self._words = context.store, context.runs, context.words

    async def of(self, run: Status) -> Status:
        """Gives a composite's last backtest, however deep it lies. Any other run stands for itself."""
        for types in (("backtest",), ("composite",)):
            if child := await self._runs.last_child(run, types):
                return await self.of(child)
        return run

    def sizes(self, run: Status) -> list[int]:
        if not (sizes := list(self._universe(run)["dimensions"]["top_ns"])):
            raise self._words.refusal("noreport.no_sizes", task_id=run.task_id)
        return sizes

    async def read(self, run: Status, top_n: int | None = None, benchmark: str = "") -> Backtest:
        """By default it takes the size that was saved or else is nearest to ten, and the first whole benchmark."""
        universe, sizes = self._universe(run), self.sizes(run)
        top_n = (self._runs.keeper.top_n(run.ref) or usual_size(sizes)) if top_n is None else top_n
        if top_n not in sizes:
            raise self._words.refusal(
                "noreport.size", task_id=run.task_id, top_n=top_n, sizes=", ".join(map(str, sizes))
            )
        names = self._benchmarks(run, benchmark)
        columns = _portfolio_columns(top_n)
        optional = [*columns[1:], *_SIGNAL_COLUMNS, *names]
        daily = await self._runs.tables.read(self._table(run, "daily"), ["trade_date", columns[0]], optional)
        days, chosen = await asyncio.to_thread(self._days, run, daily, columns, list(names))
        settings = {**run.input_params, **run.output_params.get("protocol", {}).get("settings", {})}
        is_to_date = not settings.get("as_of_date") and self._is_repeated(run)
        return Backtest(
            top_n=top_n,
            days=tuple(days),
            blank_days=len(daily) - len(days),
            benchmark_name=names.get(chosen),
            universe=(universe["label"], universe["parameters"]),
            costs=(finite(settings.get("buy_cost_rate")), finite(settings.get("sell_cost_rate"))),
            days_a_year=finite(settings.get("annualization_days")),
            risk_free_rate=finite(settings.get("annual_risk_free_rate")),
            incomplete=universe["evaluation_status"] == "incomplete_market_data",
            other_benchmarks=[label for column, label in self._benchmarks(run, "").items() if column != chosen],
            holding_days=finite(settings.get("holding_days")),
            repeated_on=run.created_at.date() if is_to_date and run.created_at else None,
            formula=formula_run(run, top_n),
        )

    async def daily(self, run: Status) -> tuple[TaskTable, pl.DataFrame]:
        """Gives every column that `read` could ask for, whatever the size and the benchmark."""
        table, portfolios = self._table(run, "daily"), [c for size in self.sizes(run) for c in _portfolio_columns(size)]
        optional = [*portfolios, *_SIGNAL_COLUMNS, *self._benchmarks(run, "")]
        return table, await self._runs.tables.read(table, ["trade_date"], optional)

    async def bought_back(self, run: Status, backtest: Backtest) -> float | None:
        """Gives the share of all fees that went on selling a stock and buying it back that day, or None if unknown."""
        if backtest.formula or not (backtest.holding_days and any(backtest.costs)):
            return 0.0
        columns = ["top_n", "trade_date", "ts_code", "side", "notional", "fee"]
        try:
            table = self._table(run, "orders")
            orders = await read_patiently(
                lambda: self._runs.tables.read(table, columns, most=MAX_ORDERS, most_copied=MAX_COPIED_ORDERS)
            )
            return await asyncio.to_thread(_bought_back, orders, backtest)
        except (Refusal, ServiceError, pl.exceptions.PolarsError):
            return None

    def _days(
        self, run: Status, daily: pl.DataFrame, columns: Sequence[str], benchmarks: Sequence[str]
    ) -> tuple[list[Day], str]:
        """Gives the days in order, and the column of their benchmark, which is empty if none has any value."""
        net, turnover, gross, held = columns
        dated = [(self._date(row, run), row) for row in daily.to_dicts() if finite(row[net]) is not None]
        if not dated:
            raise self._words.refusal("noreport.empty", task_id=run.task_id)
        dated.sort(key=lambda pair: pair[0])
        known = {name: sum(finite(row[name]) is not None for _, row in dated[1:]) for name in benchmarks}
        whole = [name for name in benchmarks if covers_nearly_all(known[name], len(dated))]
        benchmark = next(iter(whole or [name for name in benchmarks if known[name]]), "")
        days = [
            Day(
                date=day,
                net_return=float(row[net]),
                benchmark_return=finite(row.get(benchmark)),
                turnover=finite(row[turnover]),
                rank_ic=finite(row["rank_ic"]),
                gross_return=finite(row[gross]),
                has_signal=row["candidate_count"] != 0,
                is_invested=row[held] != 0,
                is_opening=day == dated[0][0],
            )
            for day, row in dated
        ]
        return days, benchmark

    def _benchmarks(self, run: Status, wanted: str) -> dict[str, str]:
        """Gives the label for each benchmark's column, or only for the one that is wanted."""
        listed = self._universe(run)["dimensions"]["benchmarks"]
        found = [each for each in listed if fold(wanted) in ("", fold(each["key"]), fold(each["label"]))]
        if wanted and not found:
            key = "noreport.benchmark" if listed else "noreport.no_benchmarks"
            raise self._words.refusal(key, task_id=run.task_id, names=", ".join(each["label"] for each in listed))
        return {f"benchmark_{each['key']}_return": each["label"] for each in found}

    def _is_repeated(self, run: Status) -> bool:
        """AxonX marks the runs that it repeats. Those that the bot repeats rest on a standing approval."""
        store = self._store
        followed = store.runs.named_or_latest([run.run_id, run.parent_run_id], 0)
        steps = [store.steps.get(each.step_id) for each in followed if each.step_id]
        requests = [store.requests.get(step.request_id) for step in steps]
        return bool(run.source.get("schedule")) or any(each.granted_by and not each.shown_on for each in requests)

    def _universe(self, run: Status) -> Mapping[str, Any]:
        if not has_backtest(run):
            raise self._words.refusal("noreport.not_backtest", task_id=run.task_id)
        universe: Mapping[str, Any] = run.output_params["universes"][run.output_params["default_universe"]]
        return universe

    def _table(self, run: Status, name: str) -> TaskTable:
        tables = tables_of(run)
        if not (table := tables.get(self._universe(run)["artifacts"].get(name)) or tables.get(name)):
            raise self._words.refusal("table.columns", task_id=run.task_id, columns=name)
        return table

    def _date(self, row: Mapping[str, Any], run: Status) -> date:
        try:
            return date.fromisoformat(str(row["trade_date"]))
        except ValueError:
            raise self._words.refusal("noreport.dates", task_id=run.task_id) from None


def _portfolio_columns(top_n: int) -> list[str]:
    return [f"top{top_n}_{name}" for name in ("net_return", "turnover", "gross_return", "count")]


def _bought_back(orders: pl.DataFrame, backtest: Backtest) -> float:
    own = orders.filter(top_n=backtest.top_n)
    sold, bought = (pl.col("notional").filter(side=side).sum() for side in ("sell", "buy"))
    kept = own.group_by("trade_date", "ts_code").agg(kept=pl.min_horizontal(sold, bought))["kept"].sum()
    fees = float(own["fee"].sum())
    return float(kept) * sum(rate or 0 for rate in backtest.costs) / fees if fees else 0.0
