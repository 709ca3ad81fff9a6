"""Writes a turn's message. All that varies between threads goes here, so the system prompt can be cached."""

from dataclasses import dataclass, field

from axonx_bot.agent import Prompt
from axonx_bot.conversation.attachments import read_attachments
from axonx_bot.conversation.context import newest_that_fit, room
from axonx_bot.conversation.parts import Parts
from axonx_bot.conversation.tags import tag
from axonx_bot.store.inbox import Item
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.text import shorten

MAX_QUOTED = 50
MAX_QUOTE_CHARS = 2000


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


async def read_question(parts: Parts, thread: Thread, turn: Turn) -> Question:
    chat, items = parts.chat, parts.store.inbox.of_turn(turn.id)
    overheard = [item for item in items if item.ts and not item.is_asking][-MAX_QUOTED:]
    asking = [item for item in items if item.ts and item.is_asking]
    spoken = [item for item in items if item.is_asking or not item.ts]
    texts = {item.id: await chat.decode(item.text) if item.ts else item.text for item in (*overheard, *spoken)}

    async def tagged(item: Item) -> str:
        if item.ts is None:
            return tag("news", texts[item.id])
        name = await chat.name(item.user)
        if item.is_asking:
            return tag("message", texts[item.id], name=name, user=item.user)
        return tag("quoted", shorten(texts[item.id], MAX_QUOTE_CHARS), name=name, note="not addressed to you")

    quotes = newest_that_fit([await tagged(item) for item in overheard], room(parts) // 8)
    said = [await tagged(item) for item in spoken]
    files, images = await read_attachments(parts, turn, [file for item in asking for file in item.files])
    return Question(
        prompt=Prompt("\n".join([*quotes, *files, *said]), images),
        spoken="\n".join(said),
        plain="\n".join(texts[item.id] or " ".join(file.name for file in item.files) or "…" for item in asking),
        last_words=texts[items[-1].id].partition("\n")[0][:200],
    )


async def earlier_messages(parts: Parts, thread: Thread, turn: Turn) -> str:
    """What a new session has missed: the thread before the bot was mentioned, or before its session was lost."""
    if thread.session_turns:
        return ""
    own = {item.ts for item in parts.store.inbox.of_turn(turn.id) if item.ts}
    if thread.ts in own:  # the turn that began the thread has nothing before it
        return ""
    quotes = await parts.chat.history(thread, own | parts.store.inbox.timestamps(thread.id), MAX_QUOTED)
    if quotes is None:
        return tag("news", "The earlier messages of this thread could not be read.")
    tagged = [tag("quoted", shorten(quote.text, MAX_QUOTE_CHARS), name=quote.name, note="earlier") for quote in quotes]
    return "\n".join(newest_that_fit(tagged, room(parts) // 4))
