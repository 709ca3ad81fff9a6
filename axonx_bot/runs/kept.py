"""Lets a feature give a run a lasting name, and keep a copy of it from which it can still be reported and judged."""

from dataclasses import dataclass

from axonx_bot.service import RunRef, Status


class KeptRun(Status):
    """This is the bot's own copy of a backtest. Its outputs list one table, whose Parquet bytes it carries."""

    is_copy: bool = True
    daily: bytes


@dataclass(frozen=True)
class LastingName:
    run: RunRef
    given_at: float


class Keeper:
    """This one keeps nothing. A feature puts its own in `Runs.keeper`."""

    def named(self, name: str) -> LastingName | None:
        return None

    def name_of(self, run: RunRef) -> str:
        return ""

    def copy(self, run: RunRef) -> KeptRun | None:
        """A composite's copy is that of its last backtest."""
        return None

    def top_n(self, backtest: RunRef) -> int | None:
        """Gives the portfolio size that the backtest was kept for."""
        return None
