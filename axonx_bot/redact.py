"""Takes secrets and the host's paths out of text before it reaches Slack, the model, a log or a recording."""

import re
from collections.abc import Iterable
from pathlib import Path

HIDDEN = "[secret]"
SHORTEST_SECRET = 8  # hiding a shorter value would cut up ordinary words
_TOKEN = re.compile(r"\b(?:xox[a-z]|xapp|sk-ant)-[\w-]+")
_ABSOLUTE_PATH = re.compile(r"(?<![\w/:.…~])/(?:[\w.@+#-]+/)+(?=[\w.#])")


class Redactor:
    def __init__(self, secrets: Iterable[str], folders: Iterable[Path] = ()) -> None:
        self._secrets: list[str] = []
        self.add(*secrets)
        self._folders = sorted({str(folder) for folder in folders if folder.name}, key=len, reverse=True)
        self._folder = re.compile(
            "|".join(rf"(?<![\w/.]){re.escape(name)}(?![\w-])" for name in self._folders) or "(?!)"
        )

    def add(self, *secrets: str) -> None:
        known = {*self._secrets, *(secret for secret in secrets if len(secret) >= SHORTEST_SECRET)}
        self._secrets = sorted(known, key=len, reverse=True)

    def holds_secret(self, text: str) -> bool:
        return self.secrets(text) != text

    def secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return _TOKEN.sub(HIDDEN, text)

    def prose(self, text: str) -> str:
        """For what the model says, where a path such as /etc/hosts may be the answer: only our own folders go."""
        return self._folder.sub("…", self.secrets(text))

    def output(self, text: str) -> str:
        """For errors and logs, where every absolute path is a host's: only the file's name stays."""
        return _ABSOLUTE_PATH.sub("…/", self.prose(text))

    def settled(self, text: str) -> str:
        """Text that is still growing, less an ending that could be the start of something to hide."""
        for hidden in (*self._secrets, *self._folders):
            start = text.find(hidden[0], max(len(text) - len(hidden), 0))
            while start >= 0 and not hidden.startswith(text[start:]):
                start = text.find(hidden[0], start + 1)
            if start >= 0:
                text = text[:start]
        return text
