"""Everything that the bot itself says in Slack. The files beside this one give each phrase in English, then Chinese."""

from importlib.resources import files

import yaml

LANGUAGES = ("en", "zh")
PHRASES: dict[str, list[str]] = {
    key: phrase
    for file in files(__name__).iterdir()
    if file.name.endswith(".yaml")
    for key, phrase in yaml.safe_load(file.read_text(encoding="utf-8")).items()
}


class Words:
    def __init__(self, language: str) -> None:
        self._column = LANGUAGES.index(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return PHRASES[key][self._column].format(**values)

    def __contains__(self, key: str) -> bool:
        return key in PHRASES
