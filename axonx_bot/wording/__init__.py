"""Everything that the bot itself says in Slack, each phrase in English and then in Chinese.

The core's phrases are in the files beside this one, and a feature's are in the words.yaml in its folder. A phrase
writes `{count:Task|Tasks}` for a number with its noun, which gives "1 Task" or "2 Tasks".
"""

from pathlib import Path
from string import Formatter
from typing import Any

import yaml

from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import counted

LANGUAGES = ("en", "zh")
_FOLDER = Path(__file__).parent
FILES = [
    *_FOLDER.glob("*.yaml"),
    *_FOLDER.parent.glob("features/**/words.yaml"),
    _FOLDER.parent / "plugin/formulas/words.yaml",
]
PHRASES: dict[str, list[str]] = {
    key: phrase for file in FILES for key, phrase in yaml.safe_load(file.read_text(encoding="utf-8")).items()
}


class _PluralFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        one, bar, many = format_spec.partition("|")
        return counted(value, one, many) if bar else format(value, format_spec)


class Words:
    def __init__(self, language: str) -> None:
        self._column = LANGUAGES.index(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return _PluralFormatter().vformat(PHRASES[key][self._column], (), values)

    def __contains__(self, key: str) -> bool:
        return key in PHRASES

    def refusal(self, key: str, /, **values: object) -> Refusal:
        return Refusal(self(key, **values))
