"""Small operations on text that came from a person, the model or a Task."""

import json
import re
import unicodedata
from typing import Any

# Letters, marks and symbols by category, yet they draw nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U0001d159\U000e0100-\U000e01ef]"
)


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON can carry but UTF-8, SQLite and the model's API cannot."""
    return text.encode(errors="replace").decode()


def fold(text: str) -> str:
    """For comparing: without letter case, full-width forms, zero-width characters or spaces at the ends."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return text.strip().casefold()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def visible(text: str) -> str:
    """With each invisible or direction-changing character written as its escape."""
    return text.translate({ord(char): json.dumps(char)[1:-1] for char in set(text) if _is_invisible(char)})


def literal(value: Any) -> str:
    """A value as one line of JSON, so that its type and its every character can be read."""
    return visible(json.dumps(value, ensure_ascii=False))


def literal_start(value: Any, limit: int = 10_000) -> str:
    """As `literal`, for a value of any size of which only the start will be shown. The rest is never written out."""
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        if len(text := text + piece[: limit + 1]) > limit:
            break
    return visible(shorten(text, limit))


def _is_invisible(char: str) -> bool:
    return char != " " and (unicodedata.category(char)[0] in "CZ" or bool(_BLANK.match(char)))
