"""The model's side of a replay.

A `model` line stands where its turn ended. The turn plays as soon as the bot asks, but does not end until the replay
reaches that line, so whatever stands before it (another message, `stop`, a crash) happens in the middle of the turn.
"""

import asyncio
import re
from collections.abc import Sequence
from typing import Literal

from axonx_bot.sandbox.model import Request, Step
from axonx_bot.sandbox.replay.lines import Act, Event, Label, Line, Model
from axonx_bot.sandbox.transcript import steady

NO_REPLY = "(The recording has no reply for this turn.)"
_LAST_TAG = re.compile(r".*^<(?:message|news)\b[^\n]*\n", re.DOTALL | re.MULTILINE)


def _comparable(text: str) -> str:
    """Recordings of earlier releases spell the plural in a plan's news in another way, and must still match."""
    return re.sub(r"(a plan of \d+ Task)(?:s|\(s\))", r"\1", steady(text))


class Answer(asyncio.Event):
    """One `model` line. It is set when the replay reaches it."""

    def __init__(self, line: Model) -> None:
        super().__init__()
        self.line, self.when = line, _comparable(line.when)
        self.last_words = "\n\n".join(reply.text for reply in line.replies if reply.text and not reply.calls)
        self.waiting = 0
        self.was_asked = self.is_spent = False

    async def wait(self) -> Literal[True]:
        self.waiting += 1
        try:
            await super().wait()
        finally:
            self.waiting -= 1
        self.is_spent = not self.line.error  # the SDK may try a failed request again
        return True

    def step(self, position: int) -> Step:
        self.was_asked = True
        line = self.line
        working = [reply for reply in line.replies if reply.calls]
        if position < len(working):
            return Step(working[position].text, [(call.tool, call.arguments) for call in working[position].calls])
        if line.error:
            return Step(hold=self, error=(400, re.sub(r"^API Error: \d+ ", "", line.error)))
        # A hold comes after the first delta. Only a stopped turn shows its words before it ends.
        deltas = [self.last_words] if line.stopped else ["", self.last_words]
        return Step(deltas if self.last_words else "", hold=self)


class Answers:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._labels = [line for line in lines if isinstance(line, Label)]
        self.by_line = {line.number: Answer(line) for line in lines if isinstance(line, Model)}
        self.has_searched = False
        self.playing = 0
        """The number of the line that was last begun."""

    @property
    def held(self) -> int:
        """How many turns wait for the replay to reach their line."""
        return sum(answer.waiting for answer in self.by_line.values() if not answer.is_set())

    @property
    def cut_short(self) -> list[str]:
        """What the turns that are about to be stopped have said."""
        return [answer.last_words for answer in self.by_line.values() if answer.waiting and answer.line.stopped]

    def respond(self, request: Request) -> Step:
        if request.is_label:
            return Step(self._label())
        if request.is_probe:  # a recorded error plays as the API's own fault, so the turn is not asked again
            return Step(error=(400, "The recording has an error here."))
        if request.is_summary:
            return Step("<summary>The earlier turns.</summary>")
        if request.is_search:  # It must not take a reply that was recorded for a thread.
            self.has_searched = True
            return Step(NO_REPLY)
        answer = self._answer_to(_comparable(request.prompt))
        return answer.step(request.position) if answer else Step(NO_REPLY)

    def _answer_to(self, prompt: str) -> Answer | None:
        last = _LAST_TAG.sub("", prompt)
        unspent = [answer for answer in self.by_line.values() if not answer.is_spent]
        whole = [
            a
            for a in unspent
            if a.when == last.partition("\n")[0] or (not a.when and self._is_next(a.line, Act, Event))
        ]
        return next(iter(whole or [a for a in unspent if a.when and a.when in last]), None)

    def _label(self) -> str:
        label = next((label for label in self._labels if self._is_next(label, Model)), None)
        if label:
            self._labels.remove(label)
        return (label and label.route) or "?"

    def _is_next(self, line: Line, *barriers: type[Line]) -> bool:
        """Whether the line is still to come, with none of these kinds before it."""
        between = (other for other in self._lines if self.playing < other.number < line.number)
        return line.number >= self.playing and not any(isinstance(other, barriers) for other in between)
