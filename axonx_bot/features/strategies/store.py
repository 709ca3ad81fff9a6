"""Stores each strategy with all that is needed of its runs, so that it outlives them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from axonx_bot.features.results.verdicts.verdict import Word
from axonx_bot.features.strategies.recipes import RecipeStep
from axonx_bot.runs.kept import Keeper, KeptRun, LastingName
from axonx_bot.service import RunRef
from axonx_bot.store.table import Table
from axonx_bot.support.text import fold


@dataclass(frozen=True)
class Summary:
    """This is how the backtest stood when it was saved. Later tries can change its verdict."""

    top_n: int
    first_day: date
    last_day: date
    is_holdout: bool
    """If true, the dates, the verdict and the figures are those of a holdout alone."""
    verdict: Word
    tries: int
    alpha: float | None
    net_return: float
    net_sharpe: float | None
    max_drawdown: float


@dataclass(frozen=True)
class Strategy:
    id: int
    name: str
    owner: str
    saved_at: float
    run: RunRef
    backtest: RunRef
    """This is the run itself, or else that composite's last backtest."""
    recipe: tuple[RecipeStep, ...]
    summary: Summary


class Strategies(Table[Strategy], Keeper):
    name = "strategies"
    json_columns = ("run", "backtest", "recipe", "summary")

    def add(
        self, name: str, owner: str, recipe: Sequence[RecipeStep], summary: Summary, copy: KeptRun, alphas: bytes
    ) -> Strategy:
        run = recipe[-1].run
        keys = {"folded_name": fold(name), "run_key": _key(run), "backtest_key": _key(copy.ref)}
        values: dict[str, Any] = {"run": run, "backtest": copy.ref, "recipe": recipe, "summary": summary}
        with self._connection.write():
            id = self._insert(name=name, owner=owner, saved_at=self._now(), **keys, **values)
            status = copy.model_dump_json(exclude={"daily"})
            self._execute("INSERT INTO strategy_results VALUES (?, ?, ?, ?)", id, alphas, status, copy.daily)
        return self.get(id)

    def remove(self, id: int) -> None:
        with self._connection.write():
            self._execute("DELETE FROM strategy_results WHERE id = ?", id)
            self._execute("DELETE FROM strategies WHERE id = ?", id)

    def called(self, name: str) -> Strategy | None:
        return self._first("folded_name = ?", fold(name))

    def of_run(self, run: RunRef) -> Strategy | None:
        return self._first("run_key = ? ORDER BY id", _key(run))

    def with_results_of(self, run: RunRef) -> Strategy | None:
        """Also finds the saved composite whose backtest this is."""
        return self.of_run(run) or self._first("backtest_key = ? ORDER BY id", _key(run))

    def newest_first(self, part_of_name: str = "") -> list[Strategy]:
        return self._select("instr(folded_name, ?) ORDER BY id DESC", fold(part_of_name))

    def version(self) -> object:
        return self._query("SELECT count(*), max(id) FROM strategies")

    def alphas_of_others(self, backtest: RunRef) -> list[tuple[str, bytes]]:
        sql = "SELECT name, alphas FROM strategies JOIN strategy_results USING (id) WHERE backtest_key != ? ORDER BY id"
        return self._query(sql, _key(backtest))

    def named(self, name: str) -> LastingName | None:
        found = self.called(name)
        return LastingName(found.run, found.saved_at) if found else None

    def name_of(self, run: RunRef) -> str:
        return found.name if (found := self.with_results_of(run)) else ""

    def copy(self, run: RunRef) -> KeptRun | None:
        if not (found := self.with_results_of(run)):
            return None
        [(status, daily)] = self._query("SELECT status, daily FROM strategy_results WHERE id = ?", found.id)
        return KeptRun(**json.loads(status), daily=daily)

    def top_n(self, backtest: RunRef) -> int | None:
        return found.summary.top_n if (found := self.with_results_of(backtest)) else None


def _key(run: RunRef) -> str:
    return json.dumps([run.target, run.task_id, run.run_id])
