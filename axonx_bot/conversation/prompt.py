"""Writes a turn's message. All that varies between threads goes here, so the system prompt can be cached."""

from dataclasses import dataclass, field, replace

from axonx_bot.agent import Prompt
from axonx_bot.approvals import describe
from axonx_bot.conversation.attachments import read_attachments
from axonx_bot.conversation.context import ContextBudget, newest_that_fit, shortened_to_fit
from axonx_bot.conversation.protocols import Chat
from axonx_bot.conversation.tags import news, tag
from axonx_bot.service import LOCAL
from axonx_bot.store import Store
from axonx_bot.store.inbox import Item
from axonx_bot.store.outbox import Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.text import shorten
from axonx_bot.wording import Words

MAX_QUOTED = 50
MAX_QUOTE_CHARS = 2000
MAX_RUNS = 30


@dataclass(frozen=True)
class Question:
    prompt: Prompt = field(default_factory=lambda: Prompt(""))
    spoken: str = ""
    """The prompt without files or quotations."""
    plain: str = ""
    """Only what people wrote to the bot."""
    last_words: str = ""

    @property
    def is_follow_up(self) -> bool:
        return not self.plain

    @property
    def title(self) -> str:
        return shorten(" ".join((self.plain or self.last_words).split()), 80) or "AxonX"


class Prompts:
    def __init__(self, store: Store, chat: Chat, budget: ContextBudget, words: Words, keep_turns: int) -> None:
        self._store, self._chat, self._budget, self._words, self._keep_turns = store, chat, budget, words, keep_turns

    async def question(self, turn: Turn) -> Question:
        chat, room, items = self._chat, self._budget.room, self._store.inbox.of_turn(turn.id)
        overheard = [item for item in items if item.ts and not item.is_asking][-MAX_QUOTED:]
        asking = [item for item in items if item.ts and item.is_asking]
        spoken = [item for item in items if item.is_asking or not item.ts]
        texts = {item.id: await chat.decode(item.text) if item.ts else item.text for item in (*overheard, *spoken)}

        async def tagged(item: Item) -> str:
            if item.ts is None:
                return news(item.text, item.quoted)
            name = await chat.name(item.user)
            if item.is_asking:
                return tag("message", texts[item.id], name=name, user=item.user)
            return tag("quoted", shorten(texts[item.id], MAX_QUOTE_CHARS), name=name, note="not addressed to you")

        quotes = newest_that_fit([await tagged(item) for item in overheard], room // 8)
        said = [await tagged(item) for item in spoken]
        files = await read_attachments(chat, [file for item in asking for file in item.files], room // 4, self._words)
        if files.remarks:
            notice = Notice(self._words("file.title"), "\n".join(files.remarks))
            self._store.outbox.notice(turn.thread_id, f"files-{turn.id}", notice)
        return Question(
            prompt=Prompt("\n".join([*quotes, *files.texts, *said]), files.images),
            spoken="\n".join(said),
            plain="\n".join(texts[item.id] or " ".join(file.name for file in item.files) or "…" for item in asking),
            last_words=texts[items[-1].id].partition("\n")[0][:200],
        )

    async def whole(self, thread: Thread, turn: Turn, briefing: str, question: Question) -> Prompt:
        """The question, after whatever the thread's session does not know."""
        missed = [await self._earlier_messages(thread, turn), self._recap(thread), self._already_requested(turn)]
        return replace(question.prompt, text="\n".join(filter(None, [*missed, briefing, question.prompt.text])))

    async def _earlier_messages(self, thread: Thread, turn: Turn) -> str:
        """For a new session: the thread before the bot was mentioned, or before its session was lost."""
        if thread.session_turns:
            return ""
        own = {item.ts for item in self._store.inbox.of_turn(turn.id) if item.ts}
        if thread.ts in own:  # the turn that began the thread has nothing before it
            return ""
        quotes = await self._chat.history(thread, own | self._store.inbox.timestamps(thread.id), MAX_QUOTED)
        if quotes is None:
            return news("The earlier messages of this thread could not be read.")
        tagged = [tag("quoted", shorten(q.text, MAX_QUOTE_CHARS), name=q.name, note="earlier") for q in quotes]
        return "\n".join(newest_that_fit(tagged, self._budget.room // 4))

    def _recap(self, thread: Thread) -> str:
        """For the first turn after a summary, or of a new session in an old thread: what a summary might lose."""
        if not (thread.compacted or (thread.turns and not thread.session_turns)):
            return ""
        store = self._store
        exchanges = [
            f"{turn.question}\n{tag('earlier', turn.answer, name='you')}"
            for turn in reversed(store.turns.latest(thread.id, self._keep_turns))
        ]
        runs = store.runs.in_thread(thread.id, MAX_RUNS)
        facts = [
            *map(describe, store.requests.open_in(thread.id)),
            *(f"Task {run.task_id} on {run.target or LOCAL}: {run.state}." for run in runs),
        ]
        kept = shortened_to_fit(exchanges, self._budget.room // 4)
        if kept:
            heading = (
                f"The last {len(kept)} exchange(s) follow, word for word unless marked. They are already answered."
            )
            kept.insert(0, news(heading))
        if facts:
            kept.append(news("This thread's open requests and Tasks:", "\n".join(facts)))
        return "\n".join(kept)

    def _already_requested(self, turn: Turn) -> str:
        made = [describe(request) for request in self._store.requests.of_turn(turn.thread_id, turn.id)]
        if not made:
            return ""
        return news("This turn was cut off, and runs again. Do not repeat these:", "\n".join(made))
