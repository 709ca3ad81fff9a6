"""The Task's inputs. Their descriptions are where the model learns the notation."""

from datetime import date
from typing import Self

from axonx.task.builtins.stock import PortfolioSettings
from axonx.task.contracts import BaseInputParams
from pydantic import Field, field_validator, model_validator

from axonx_bot.plugin.formulas import FORMAT, parse

DATE = r"^(19|20)\d\d-?(0[1-9]|1[0-2])-?(0[1-9]|[12]\d|3[01])$"
NOTATION = (
    "Qlib's notation. The highest scores are bought, so negate to buy the lowest. "
    "Fields: $close, and those in the source's `fields`, such as $open $high $low $volume. "
    "Signs: + - * / ** > >= < <= == != & |. "
    "Over a stock's last N trading days, as (x, N): Ref (x, N days ago), Delta, Mean, Sum, Count, Std, Var, Skew, "
    "Kurt, Max, Min, Med, IdxMax, IdxMin, Rank (of today within the window), Slope, Rsquare, Resi, EMA, "
    "WMA (as in Qlib, the weighted mean divided by N); also Quantile(x, N, q), Corr(x, y, N), Cov(x, y, N). "
    "N is a plain number, never negative. But for Ref and Delta, a window gives values before it has filled. "
    "Abs(x), Sign(x), Log(x), Not(x), Power(x, y), Greater(x, y) and Less(x, y) (the larger, the smaller), "
    "If(condition, x, y). Across stocks: CSRank(x), CSZScore(x), CSDemean(x). "
    "Example, 12-1 momentum over volatility: "
    "(Ref($close, 21) / Ref($close, 252) - 1) / Std($close / Ref($close, 1) - 1, 252)"
)


class FormulaInput(PortfolioSettings, BaseInputParams):
    formula: str = Field(description=NOTATION, json_schema_extra={"format": FORMAT})
    delay: int = Field(
        default=1, ge=0, le=252, description="Days from a score's close to its trade. 0 trades at the close just seen."
    )
    holding_days: int = Field(
        default=1, ge=1, description="Days between reviews of a holding. One that is still in the Top N is kept."
    )
    start_date: str | None = Field(
        default=None,
        pattern=DATE,
        description="The first day to trade, as YYYYMMDD. Leave enough days before it to fill the longest window.",
    )
    as_of_date: str | None = Field(default=None, pattern=DATE, description="The last day to read, as YYYYMMDD.")
    top_ns: list[int] = Field(default=[10], description="Portfolio sizes. Each counts as a try in every verdict.")

    @field_validator("formula")
    @classmethod
    def _parses(cls, text: str) -> str:
        parse(text)
        return text

    @field_validator("start_date", "as_of_date", mode="before")
    @classmethod
    def _as_text(cls, day: object) -> str | None:
        """AxonX reads 20200101 as a number on its way to the worker."""
        return str(day) if day else None

    @field_validator("start_date", "as_of_date")
    @classmethod
    def _exists(cls, day: str | None) -> str | None:
        """The pattern lets 31 February through, and an error raised here names its input."""
        if day:
            _engine_day(day)
        return day

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.first_day >= self.last_day:
            raise ValueError("start_date must be before as_of_date")
        return self

    @property
    def first_day(self) -> str:
        return _engine_day(self.start_date or "19000101")

    @property
    def last_day(self) -> str:
        return _engine_day(self.as_of_date or "99991231")


def _engine_day(text: str) -> str:
    return f"{date.fromisoformat(text.replace('-', '')):%Y%m%d}"
