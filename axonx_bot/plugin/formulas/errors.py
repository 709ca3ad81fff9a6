"""Says where a formula is wrong, and how to mend it."""

from collections.abc import Callable
from pathlib import Path

import yaml

EXCERPT = 20


class FormulaError(ValueError):
    """`key` names a phrase of the words.yaml beside this file. `position` counts characters from 1."""

    def __init__(self, key: str, text: str, position: int, /, **details: object) -> None:
        self.key, self.position, self.details = key, position, details
        self._excerpt = " ".join(text[position - 1 :][:EXCERPT].split())
        super().__init__(self.worded(_english))

    def worded(self, words: Callable[..., str]) -> str:
        """The bot passes its own `words`, which speak the thread's language."""
        place = words("formula.at" if self._excerpt else "formula.at_end", position=self.position, text=self._excerpt)
        return place + words(self.key, **self.details)


def _english(key: str, /, **details: object) -> str:
    phrases: dict[str, list[str]] = yaml.safe_load(Path(__file__).with_name("words.yaml").read_text(encoding="utf-8"))
    return phrases[key][0].format(**details)
