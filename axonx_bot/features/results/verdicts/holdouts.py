"""Records each opening of a holdout: a backtest whose last dates were kept from the search that chose it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from axonx_bot.service import RunRef
from axonx_bot.store.table import Table

_RUNS = "SELECT run_id FROM runs JOIN holdouts USING (request_id)"
_WAS_NEVER_RUN = "SELECT 1 FROM steps WHERE request_id = holdouts.request_id AND state IN ('skipped', 'failed')"


@dataclass(frozen=True)
class Holdout:
    id: int
    request_id: int
    """This request runs the backtest."""
    first_day: date
    last_day: date | None
    """This is None until the run has been read."""
    top_n: int
    benchmark: str
    """Only this Top N and this benchmark were chosen unseen, so no other is judged as a holdout."""


class Holdouts(Table[Holdout]):
    """A `last_day` of None stands for no end."""

    name = "holdouts"

    def add(self, request_id: int, first_day: date, top_n: int, benchmark: str) -> None:
        self._insert(request_id=request_id, first_day=first_day.isoformat(), top_n=top_n, benchmark=benchmark)

    def set_last_day(self, id: int, last_day: date) -> None:
        self._set(id, last_day=last_day.isoformat())

    def of_run(self, run: RunRef) -> Holdout | None:
        started = "SELECT request_id FROM runs WHERE run_id = ? AND task_id = ? AND target = ?"
        return self._first(f"request_id IN ({started})", run.run_id, run.task_id, run.target)

    def count_openings(self, first_day: date, last_day: date | None) -> int:
        """Counts those that share any of these dates."""
        where = f"coalesce(last_day >= ?, 1) AND first_day <= ? AND NOT EXISTS ({_WAS_NEVER_RUN})"
        return self._count(where, first_day.isoformat(), (last_day or date.max).isoformat())

    def count_other_backtests(self, first_day: date, last_day: date | None) -> int:
        """Counts the backtests, deleted ones too, that covered any of these dates and opened no holdout."""
        sql = f"""SELECT count(*) FROM ended_runs WHERE task_type = 'backtest' AND state = 'succeeded'
            AND last_day >= ? AND first_day <= ? AND run_id NOT IN ({_RUNS})"""
        return int(self._column(sql, first_day.isoformat(), (last_day or date.max).isoformat())[0])

    def was_run_before(self, row_id: int, first_day: date, last_day: date) -> bool:
        """Tells whether an earlier backtest that opened no holdout showed this strategy on any of these dates."""
        sql = f"""SELECT 1 FROM ended_runs AS this CROSS JOIN ended_runs AS other USING (strategy)
            WHERE this.id = ? AND other.task_type = 'backtest' AND other.state = 'succeeded'
            AND other.last_day >= ? AND other.first_day <= ?
            AND other.finished_at <= this.created_at AND other.run_id NOT IN ({_RUNS}) LIMIT 1"""
        return bool(self._column(sql, row_id, first_day.isoformat(), last_day.isoformat()))

    def searches_before(self, row_id: int) -> Iterator[list[bytes]]:
        """Gives the daily alphas of each search's trials. One that began after this run cannot have shaped it."""
        earlier = """SELECT search_id FROM (SELECT DISTINCT search_id, request_id FROM trial_days)
            LEFT JOIN runs USING (request_id) LEFT JOIN ended_runs AS ended USING (target, task_id, run_id)
            GROUP BY search_id
            HAVING coalesce(min(ended.created_at) <= (SELECT created_at FROM ended_runs WHERE id = ?), 1)"""
        for id in self._column(earlier, row_id):
            yield self._column("SELECT alphas FROM trial_days WHERE search_id = ?", id)
