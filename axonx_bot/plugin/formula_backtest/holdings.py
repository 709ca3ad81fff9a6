"""The two hooks by which AxonX's engine asks what becomes of a holding."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

GAP_DAYS = 5
"""Quotes that stop within this many days of the end may only have a gap, so they are not reported as a delisting."""


@dataclass(frozen=True)
class KeepWhileInTop:
    """Without a policy the engine sells every holding when its days are up, and pays to buy it back."""

    holding_days: int

    def replacement_limit(self, n: int) -> int:
        return n

    def should_exit(self, *, rank: int | None, age: int, n: int) -> bool:
        return age % self.holding_days == 0 and (rank is None or rank > n)


class Delistings:
    """Turns a holding whose quotes have ended for good into cash at its last price.

    The engine would keep it, and its place in the Top N, for ever.
    """

    pending_cash = 0.0
    successors = frozenset[str]()

    def __init__(self, market: pl.DataFrame) -> None:
        self._last_days = market["trade_date"].unique().top_k(GAP_DAYS).to_list()
        lasting = market["ts_code"].filter(market["trade_date"].is_in(self._last_days))
        self.are_absent = lasting.n_unique() == market["ts_code"].n_unique()
        self.counts = Counter[int]()
        self._top_n = 0

    def reset(self, top_n: int) -> None:
        self._top_n = top_n

    def apply(self, day: str, time: str, book: dict[str, Any], cash: float, quotes: Mapping[str, Any]) -> float:
        """A stock that is only suspended still has a row among the quotes."""
        for code in [code for code in book if code not in quotes]:
            holding = book.pop(code)
            cash += holding["units"] * holding["mark"]
            self.counts[self._top_n] += day not in self._last_days
        return cash

    def blocked(self, code: str) -> bool:
        return False
