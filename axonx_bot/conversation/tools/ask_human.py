"""Hand the thread to the people whom its route names."""

from dataclasses import dataclass
from typing import Any, ClassVar

from axonx_bot.conversation.tools.tool import Caller, OwnTool
from axonx_bot.settings import Settings
from axonx_bot.store import Store
from axonx_bot.store.outbox import Notice
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


@dataclass(frozen=True)
class AskHuman(OwnTool):
    store: Store
    redactor: Redactor
    words: Words

    name = "ask_human"
    description = (
        "Hand the thread to the people who look after this route, with a summary of the problem and what was tried."
    )
    properties: ClassVar = {"summary": {"type": "string", "minLength": 1, "maxLength": 2000}}
    required = ("summary",)

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return any(route.escalate_to for route in settings.file.routes.values())

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        if not (who := caller.route.escalate_to):
            return Refusal("This thread's route has nobody to ask.")
        if caller.thread.is_direct:
            return Refusal("Nobody else can see a direct message. Tell the person to ask in a channel.")
        notice = Notice(self.words("turn.escalated"), self.redactor.prose(arguments["summary"]), mention=[who])
        with self.store.write():
            if not self.store.outbox.notice(caller.thread.id, "escalation", notice):
                return "They have already been asked in this thread, and are not mentioned twice."
            self.store.threads.set_following(caller.thread.id, False)
        return "Asked. Tell the person so; you then stay quiet until you are mentioned."
