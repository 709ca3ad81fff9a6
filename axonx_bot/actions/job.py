"""Call any other Job that is not read-only. It leaves nothing to look up, so a lost answer stays unknown."""

from dataclasses import dataclass
from typing import Literal

from axonx_bot.actions.action import Accepted, Action
from axonx_bot.service import Service
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal
from axonx_bot.wording import Words

JOB_SECONDS = 330.0  # above the longest run that AxonX's `python` allows


@dataclass(frozen=True, kw_only=True)
class CallJob(Action):
    kind: Literal["job"] = "job"

    async def recheck(self, service: Service, words: Words) -> Refusal | None:
        await service.check_health()  # or every try during an outage would be audited as a send
        return None

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        return Accepted(output=literal(await service.call(self.job, self.arguments, self.target, JOB_SECONDS)))
