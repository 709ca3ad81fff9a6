"""The Task itself: its inputs, where it may read, and what it publishes."""

from collections.abc import Callable, Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Literal, Self

import polars as pl
from axonx.task.contracts import BaseETLOutputParams, BaseETLTask
from axonx.task.core import BaseInputParams
from axonx.task.storage.inputs import artifacts
from pydantic import Field, model_validator

from axonx_bot.plugin.prices import market
from axonx_bot.plugin.prices.cells import read_cells
from axonx_bot.plugin.prices.findings import Findings, examine
from axonx_bot.plugin.prices.problems import PricesError, shown
from axonx_bot.plugin.prices.quotes import QuoteReader, Quotes
from axonx_bot.plugin.prices.tushare import read_tushare

ARTIFACTS = ("prices", "market", "calendar", "labels")
# These are the folder of the bot's state, and the names by which a copy of that folder is known.
_STATE_FOLDER, _STATE = "agent", ("slack-bot.sqlite3", "session-store", "service-token")


class ImportPricesInput(BaseInputParams):
    file: str | None = Field(
        default=None, description="CSV, TSV, xlsx or Parquet: attachment:NAME, or a workspace path."
    )
    tushare: bool = Field(default=False, description="Read what download_tushare_task wrote, in place of a file.")
    columns: dict[str, str] = Field(
        default={},
        description='Only for unusual headers, as {"close": "Px"}. Keys: date, symbol, close, open, high, low, '
        "volume, amount, vwap, adj_close, adj_factor, or a new field's name.",
    )
    date_order: Literal["ymd", "dmy", "mdy"] | None = Field(default=None, description="Only if dates are ambiguous.")
    decimal: Literal[".", ","] | None = Field(default=None, description="Only if the decimal mark is ambiguous.")
    sheet: str | None = Field(default=None, description="Only if several sheets hold prices.")

    @model_validator(mode="after")
    def has_one_source(self) -> Self:
        if bool(self.file) == self.tushare:
            raise ValueError("Give either `file` or `tushare: true`.")
        return self


class ImportPricesOutput(BaseETLOutputParams):
    stocks: int
    days: int
    fields: list[str] = Field(description="What a formula can read, as $close.")
    findings: Findings
    digest: str = Field(description="The same for the same prices, whatever file held them.")
    file_sha256: str | None


class ImportPrices(BaseETLTask):
    """Import daily stock prices, as the source of formula_backtest.

    A file is long (date, symbol, close, and any further numeric columns, which become fields) or wide (a date, then a
    close for each stock). Usual headers in English and Chinese, separators and encodings need no setting.
    """

    # The contract's own inputs ask for a folder.
    input_cls = ImportPricesInput  # type: ignore[assignment]
    output_cls = ImportPricesOutput  # type: ignore[assignment]
    input_params: ImportPricesInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.read_prices
        yield self.write_market

    def read_prices(self) -> None:
        given = self.input_params
        if not given.file:
            self.state["quotes"] = read_tushare(self.workspace_path / "tushare")
            return
        cells = read_cells(path := self._confined(given.file), given.columns.values(), given.sheet)
        self.state["quotes"] = QuoteReader(cells, given.columns, given.date_order, given.decimal).read()
        with path.open("rb") as file:
            self.state["file_sha256"] = file_digest(file, "sha256").hexdigest()

    def write_market(self) -> None:
        quotes: Quotes = self.state.pop("quotes")
        table = market.with_factor(market.traded(quotes))
        prices, calendar = market.prices_table(table), market.calendar_table(table)
        quoted = market.market_table(table, calendar)
        paths = {name: self.task_dir / f"{name}.parquet" for name in ARTIFACTS}
        for path, frame in zip(paths.values(), (prices, quoted, calendar, market.labels_table(quoted)), strict=True):
            frame.write_parquet(path)
        self.state["output"] = ImportPricesOutput(
            stocks=table["ts_code"].n_unique(),
            days=calendar.height,
            rows=prices.height,
            date_range={"start": calendar.item(0, 0), "end": calendar.item(-1, 0)},
            fields=prices.columns[2:],
            feature_columns=prices.columns[2:],
            label_columns=["label_return"],
            findings=examine(quotes, table, quoted, calendar),
            digest=_digest(prices, quoted.select("can_buy", "can_sell")),
            file_sha256=self.state.get("file_sha256"),
            artifacts=artifacts(self.task_dir, **paths),
        )

    def build_output_params(self) -> ImportPricesOutput:
        output: ImportPricesOutput = self.state["output"]
        return output

    def _confined(self, file: str) -> Path:
        """An error quotes cells, so a file that is not meant for research must not even be opened."""
        workspace = self.workspace_path
        path = (workspace / file).resolve()
        if not path.is_relative_to(workspace):
            raise PricesError("`file` must be inside the workspace. Attach the file, or copy it there.")
        names = [name.casefold() for name in path.relative_to(workspace).parts]
        folders = [folder for folder in path.parents if not workspace.is_relative_to(folder)]
        if (
            path.is_relative_to((workspace / _STATE_FOLDER).resolve())
            or names[:1] == [_STATE_FOLDER]
            or any(name.startswith((*_STATE, ".env")) for name in names)
            or any((folder / name).exists() for folder in folders for name in _STATE)
        ):
            raise PricesError("`file` names the bot's own state, which no Task may read.")
        if not path.is_file():
            raise PricesError(f"The workspace has no file {shown(file)}. Attach it, or give its path in the workspace.")
        return path


def _digest(*tables: pl.DataFrame) -> str:
    """Polars' own hashes, and the bytes of its Parquet, can change with its version."""
    digest = sha256()
    for column in (table[name] for table in tables for name in sorted(table.columns)):
        digest.update(column.name.encode())
        digest.update(column.str.join("\n")[0].encode() if column.dtype == pl.String else column.to_numpy().tobytes())
    return digest.hexdigest()
