"""Let one of the SDK's own tools run, such as Bash. Nothing goes to AxonX: the hook that held the call lets it go."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from axonx_bot.actions.action import Accepted, Action
from axonx_bot.service import Service
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


@dataclass(frozen=True, kw_only=True)
class ToolCall(Action):
    kind: Literal["tool"] = "tool"

    runs_in_turn: ClassVar[bool] = True

    async def send(self, service: Service, words: Words) -> Accepted | Refusal:
        return Accepted()
