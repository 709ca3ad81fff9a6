"""Whether an answer states a value, in any of the ways in which people round and write it."""

import calendar
import re

from axonx_bot.support.text import fold

ROUGHEST = 0.05
"""A correct rounding must also be within this share of the value: 12% will do for 12.17%, and 0.1 will not."""

# Digits inside a name, a date or a time, such as hold5, 2024-03 or 8:30, are no figure.
_NUMBER = re.compile(
    r"(?<![a-z\d.#])(?<![a-z\d]-)(?<!\d:)(?P<sign>[-+负])?(?P<percent>百分之)?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(?P<decimals>\d+))?|\.(?P<bare>\d+))"
    r"(?![\d:]\d|\d|-\d|\.\d)(?P<unit> ?(?:%|per ?cent|个百分点|bps?\b|basis points?|个?基点))?"
)
_LOSS = (
    r"\b(?:lost|loss(?:es)?|losing|down|fell|drop(?:ped)?|declined?|drawdown|negative|minus)\b|亏损?|下?跌|回撤|损失"
)
_JUST_AFTER_A_LOSS = re.compile(rf"(?:{_LOSS})(?: |of|by|about|约|了)*$")
_SENTENCE_END = re.compile(r"[.!?](?: |$)|[。\n]")


def plain(text: str) -> str:
    """In lower case, without Markdown's emphasis, and with one kind of minus and of apostrophe."""
    return fold(text).translate(str.maketrans("−–‑’", "---'", "*`"))


def states(answer: str, value: float | str) -> bool:
    text = plain(answer)
    if isinstance(value, str):
        return bool(re.search(rf"(?<![a-z\d])(?:{'|'.join(_spellings(plain(value)))})(?![a-z\d])", text))
    return any(_is_value(number, value) for line in _SENTENCE_END.split(text) for number in _NUMBER.finditer(line))


def _is_value(number: re.Match[str], value: float) -> bool:
    unit = (number["unit"] or number["percent"] or "").strip()
    scale = 1 if not unit else 1e-4 if unit.startswith("b") or "基点" in unit else 1e-2
    places = len(number["decimals"] or number["bare"] or "")
    if not (places or unit or value.is_integer()):  # the 5 of "Top 5" is no rounding of 4.9
        return False
    error = abs(float(number["digits"].replace(",", "")) * scale - abs(value))
    if error > min(0.5001 * scale * 10.0**-places, ROUGHEST * abs(value)):
        return False
    if number["sign"]:
        return (number["sign"] == "+") == (value > 0) or not value
    if value < 0:
        return bool(re.search(_LOSS, number.string))
    return not _JUST_AFTER_A_LOSS.search(number.string[: number.start()]) or "drawdown" in number.string


def _spellings(text: str) -> list[str]:
    """AxonX writes a month as 2024-03 and a day as 20240305, and a person does not."""
    date = re.fullmatch(r"(20\d\d)(?:-(?=\d\d$)|-?(?=\d\d-?\d\d$))(0[1-9]|1[0-2])-?(\d\d)?", text)
    if not date:
        return [re.escape(text)]
    year, month = date[1], int(date[2])
    name = rf"{calendar.month_abbr[month].lower()}[a-z]*\.?"
    if not date[3]:
        return [rf"{year}[-/.]?0?{month}", rf"{name},? (?:of )?{year}", rf"{year} ?年 ?0?{month} ?(?=月)"]
    day = rf"0?{int(date[3])}(?:st|nd|rd|th)?"
    return [rf"{year} ?[-/.年]? ?0?{month} ?[-/.月]? ?{day}", rf"(?:{name} {day}|{day} {name}),? {year}"]
