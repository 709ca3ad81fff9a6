"""Follow a Task that was started elsewhere."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.tool import TARGET, Caller, OwnTool
from axonx_bot.runs import Follower
from axonx_bot.service import Service
from axonx_bot.support.refusals import Refusal


@dataclass(frozen=True)
class WatchTask(OwnTool):
    service: Service
    follower: Follower

    name = "watch_task"
    description = (
        "Follow a running Task that was started elsewhere: the thread gets a live card, and you hear when it ends. "
        "Tasks approved in this thread are followed already."
    )
    properties: ClassVar = {"task_id": {"type": "string"}, "target": TARGET}
    required = ("task_id",)
    needs = "status"

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        if caller.is_follow_up:  # or one ending could lead to the next for ever, with no person involved
            return Refusal("Only a person's message can start a watch.")
        target = await self.service.resolve_target(arguments.get("target"))
        refusal = await self.follower.watch(caller.thread.id, caller.turn.user, target, arguments["task_id"])
        return refusal or "Watching. You will be told when it ends."
