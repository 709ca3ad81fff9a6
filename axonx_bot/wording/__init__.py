"""Everything that the bot itself says in Slack, which stands in wording.yaml in both languages."""

from importlib.resources import files

import yaml

LANGUAGES = ("en", "zh")
PHRASES: dict[str, list[str]] = yaml.safe_load(files(__name__).joinpath("wording.yaml").read_text(encoding="utf-8"))


class Words:
    def __init__(self, language: str) -> None:
        self._column = LANGUAGES.index(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return PHRASES[key][self._column].format(**values)

    def __contains__(self, key: str) -> bool:
        return key in PHRASES
