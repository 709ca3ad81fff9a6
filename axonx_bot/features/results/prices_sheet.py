"""Lays out the report of `import_prices`: what it read, and what would make a backtest on it mislead."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from axonx_bot.features.results.sheet import Sheet, Sheets, quoted
from axonx_bot.service import Status
from axonx_bot.support.outline import Clean, one_line
from axonx_bot.wording import Words

MAX_NAMES = 30
LONGEST_HOLIDAY = 14
"""No exchange closes for more days than this on end, even with a weekend on each side."""
_SKIPPED = {
    "no_price": "prices.no_price",
    "no_trade": "prices.no_trade",
    "repeated": "prices.repeated",
    "text": "prices.text",
}


def is_import(status: Status) -> bool:
    """A desk's own Task can have the same name."""
    return status.reg_name == "import_prices" and status.output_params.keys() >= {"findings", "fields", "file_sha256"}


def prices_sheets(status: Status, clean: Clean) -> Sheets:
    outputs, found = status.output_params, status.output_params["findings"]

    def sheets(words: Words) -> list[Sheet]:
        start, end = (_day(outputs["date_range"][side]) for side in ("start", "end"))
        symbols = _names(found["first_symbols"], clean, outputs["stocks"])
        lines = [
            words("prices.title", task_id=status.task_id),
            words("prices.size", stocks=outputs["stocks"], symbols=symbols, days=outputs["days"], start=start, end=end),
            words("prices.fields", fields=_names([f"${name}" for name in outputs["fields"]], clean)),
            " ".join(_notes(found, words, clean)),
            *price_warnings(found, words, clean),
        ]
        return [Sheet(status.ref, lines)]

    return sheets


def _notes(found: Mapping[str, Any], words: Words, clean: Clean) -> Iterator[str]:
    yield words("prices.gaps", **found) if found["gaps"] else words("prices.no_gaps")
    if found["late_listings"] or found["delistings"]:
        yield words("prices.listings", **found)
    yield words("prices.adjusted" if found["adjusted_by"] else "prices.as_given")
    if not found["jumps"]:
        yield words("prices.no_jumps")
    if found["limit_ups"] or found["limit_downs"]:
        yield words("prices.limits", **found)
    for reason, count in found["skipped_rows"].items():
        yield words(_SKIPPED[reason], count=count)
    if found["ignored_columns"]:
        yield words("prices.ignored", columns=_names(found["ignored_columns"], clean))


def price_warnings(found: Mapping[str, Any], words: Words, clean: Clean) -> Iterator[str]:
    if not found["delistings"]:
        yield words("prices.survivors")
    if found["jumps"]:
        largest = ", ".join(
            f"{quoted(one_line(jump['symbol'], 40, clean))} {jump['change']:+.0%} {_day(jump['date'])}"
            for jump in found["largest_jumps"]
        )
        yield words("prices.jumps", count=found["jumps"], largest=largest)
    if found["jumps"] > found["jumps_before_adjusting"]:
        yield words("prices.adjusted_twice")
    if found["quotes_without_factor"]:
        yield words("prices.without_factor", **found)
    if found["quotes_without_limits"]:
        yield words("prices.without_limits", **found)
    if found["usual_step_days"] > 4:
        yield words("prices.not_daily", **found)
    elif found["longest_step_days"] > LONGEST_HOLIDAY:
        yield words("prices.hole", days=found["longest_step_days"], end=_day(found["longest_step_ends"]))


def _names(names: Sequence[str], clean: Clean, total: int = 0) -> str:
    shown = [quoted(one_line(name, 40, clean)) for name in names[:MAX_NAMES]]
    more = (total or len(names)) - len(shown)
    return " ".join([*shown, f"+{more:,}"] if more else shown)


def _day(text: str) -> str:
    return f"{text[:4]}-{text[4:6]}-{text[6:]}"
