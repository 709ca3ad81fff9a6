"""The research chain's factor analysis."""

from collections.abc import Callable, Iterable

import polars as pl
from axonx.task.contracts import BaseAnalysisOutputParams, BaseAnalysisTask
from axonx.task.core import BaseInputParams
from axonx.task.storage.inputs import artifacts
from pydantic import Field

from axonx_bot.sandbox.plugin.dataset import FACTORS, labelled_rows


class FactorsInput(BaseInputParams):
    quantiles: int = Field(default=5, ge=2, le=10, description="Groups into which each factor sorts the stocks.")


class AnalyzeFactors(BaseAnalysisTask):
    """Score how well each factor ranks the next day's returns. `source_tasks` needs a `build_dataset` Task."""

    input_cls = FactorsInput
    input_params: FactorsInput

    def build_task_steps(self) -> Iterable[Callable[[], None]]:
        yield self.score

    def score(self) -> None:
        rows = labelled_rows(self)
        self.state["scores"] = pl.concat(self._score(rows, factor) for factor in FACTORS)
        self.state["scores"].write_csv(self.task_dir / "factor_analysis.csv")

    def build_output_params(self) -> BaseAnalysisOutputParams:
        table = self.state["scores"]
        return BaseAnalysisOutputParams(
            rows=table.height,
            scores={metric: dict(table.select("factor", metric).rows()) for metric in table.columns[1:]},
            artifacts=artifacts(self.task_dir, factor_analysis=self.task_dir / "factor_analysis.csv"),
        )

    def _score(self, rows: pl.DataFrame, factor: str) -> pl.DataFrame:
        groups, returns = self.input_params.quantiles, pl.col("label_return")
        group = (pl.col(factor).rank("ordinal") - 1) * groups // pl.len()
        daily = rows.group_by("trade_date", maintain_order=True).agg(
            rankic=pl.corr(factor, "label_return", method="spearman"),
            spread=returns.filter(group == groups - 1).mean() - returns.filter(group == 0).mean(),
        )
        return daily.select(
            factor=pl.lit(factor),
            rankic_mean=pl.col("rankic").mean(),
            rankicir=pl.col("rankic").mean() / pl.col("rankic").std(),
            quantile_spread=pl.col("spread").mean(),
        )
