"""The error for prices that cannot be imported as they are."""


class PricesError(ValueError):
    """Its message names the cause, the row if there is one, and the cure."""


def shown(value: object) -> str:
    """Quotes a cell or a name for a message."""
    text = " ".join(str(value).split())
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'


def listed(values: list[str], most: int = 12) -> str:
    return ", ".join(map(shown, values[:most])) + (f" and {len(values) - most} more" if len(values) > most else "")
