"""A turn's steps, which `trace` shows and the log repeats."""

import logging

from axonx_bot.wording import Words

log = logging.getLogger(__name__)

MAX_STEPS = 100


class Trace:
    def __init__(self, words: Words) -> None:
        self._words = words
        self.steps: list[str] = []

    def add(self, kind: str, **values: object) -> None:
        step = self._words(f"trace.{kind}", **values)
        log.info("%s", step)
        self.steps = [*self.steps[-MAX_STEPS:], step]
