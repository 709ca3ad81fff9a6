"""Call any other Job that is not read-only. It leaves nothing to look up, so a lost answer stays unknown."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from axonx_bot.actions.action import Accepted, Action
from axonx_bot.service import ErrorAnswer, Service
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal_start
from axonx_bot.wording import Words

JOB_SECONDS = 330.0  # above the longest run that AxonX's `python` allows


@dataclass(frozen=True, kw_only=True)
class CallJob(Action):
    kind: Literal["job"] = "job"

    has_output: ClassVar[bool] = True

    async def recheck(self, service: Service, words: Words) -> Refusal | None:
        await service.check_health()  # or every try during an outage would be audited as a send
        return None

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        try:
            return Accepted(output=_readable(await service.call(self.job, self.arguments, self.target, JOB_SECONDS)))
        except ErrorAnswer as error:
            # A Job that was turned away answers with text. One that ran and failed, as `python` can, gives its result.
            if isinstance(error.answer, dict):
                return Accepted(output=f"{words('run.job_failed')}\n{_readable(error.answer)}")
            raise


def _readable(answer: Any) -> str:
    """A line for each key that has a value, with text as it was printed."""
    if not isinstance(answer, dict):
        return _text(answer)
    texts = {key: _text(value).rstrip() for key, value in answer.items() if value != "" and value is not False}
    in_order = sorted(texts.items(), key=lambda item: len(item[1]))  # so that a cut hides no exit code
    return "\n".join(f"{key}:\n{text}" if "\n" in text else f"{key}: {text}" for key, text in in_order)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else literal_start(value)
