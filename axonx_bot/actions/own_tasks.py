"""Finds the faults that this package's own Tasks would refuse only after approval, as no JSON Schema can state them."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from axonx_bot.service import RunRef
from axonx_bot.support.text import literal
from axonx_bot.wording import Words


def own_task_faults(task: str, inputs: Mapping[str, Any], sources: Sequence[str], words: Words) -> dict[str, str]:
    """The inputs must already fit the Task's schema."""
    if task == "import_prices" and bool(inputs.get("file")) == bool(inputs.get("tushare")):
        return {"file": words("refusal.file_or_tushare")}
    if task != "formula_backtest":
        return {}
    faults, days = {}, []
    if [RunRef("", task_id).task_type for task_id in sources] != ["etl"]:
        faults["source_tasks"] = words("refusal.needs_prices")
    for name in filter(inputs.get, ("start_date", "as_of_date")):
        try:
            days.append(date.fromisoformat(str(inputs[name]).replace("-", "")))
        except ValueError:
            faults[name] = words("refusal.no_such_day", value=literal(inputs[name]))
    if len(days) == 2 and days[0] >= days[1]:
        faults["start_date"] = words("refusal.dates_reversed")
    return faults
