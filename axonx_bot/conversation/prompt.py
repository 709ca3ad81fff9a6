"""Writes a turn's message. All that varies between threads goes here, so the system prompt can be cached."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from axonx_bot.agent import Prompt
from axonx_bot.conversation.attachments import MAX_FILES, Attachment, Attachments
from axonx_bot.conversation.context import BYTES_PER_TOKEN, ContextBudget, shortened_to_fit, tokens
from axonx_bot.conversation.direct_messages import open_work, recent_exchanges
from axonx_bot.conversation.file_readers import both_ends
from axonx_bot.conversation.protocols import Chat, Past, Quote
from axonx_bot.conversation.tags import news, tag
from axonx_bot.gate.file_names import numbered
from axonx_bot.gate.kinds import Kinds
from axonx_bot.store import Store
from axonx_bot.store.inbox import UNEDITED, File, Item
from axonx_bot.store.outbox import Notice
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.support.slack_ids import is_app
from axonx_bot.support.text import counted, shorten
from axonx_bot.wording import Words

MAX_QUOTED = 50
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def local_time(at: float, timezone: str) -> str:
    """`at` is Slack's time for a message, so a turn that is late, or runs again, reads the same words."""
    zone = timezone or "UTC"
    time = datetime.fromtimestamp(at, ZoneInfo(zone))
    return f"{_WEEKDAYS[time.weekday()]} {time.isoformat(' ', 'minutes')} {zone}"


def first_and_newest[T](messages: Sequence[T], limit: int) -> list[T]:
    return [*messages[:1], *messages[1:][1 - limit :]]


def quotations(quotes: Sequence[Quote], max_tokens: int, read: Collection[File] = (), left_out: int = 0) -> str:
    """Quotes the first message, which is what a thread is about, and the newest that fit, and counts those left out.

    `read` holds the files that the model gets.
    """
    if not quotes:
        return ""
    longest = max_tokens * BYTES_PER_TOKEN // min(len(quotes), 3) - 200  # The 200 bytes leave room for the tag.
    first, *others = (_tagged(quote, max(longest, 200), read) for quote in quotes)
    kept, left = list[str](), max_tokens - tokens(first)
    while others and (left := left - tokens(others[-1])) >= 0:
        kept.insert(0, others.pop())
    count = left_out + len(others)
    gap = [news(f"{counted(count, 'message is', 'messages are')} left out here.")] if count else []
    return "\n".join([first, *gap, *kept])


def _tagged(quote: Quote, limit: int, read: Collection[File]) -> str:
    files = [f"(file{'' if file in read else ', not read'}: {file.name})" for file in quote.files]
    return tag("quoted", both_ends("\n".join([quote.text, *files]).strip(), limit), name=quote.name, note=quote.note)


@dataclass(frozen=True)
class Question:
    prompt: Prompt = field(default_factory=lambda: Prompt(""))
    spoken: str = ""
    """This is the prompt without files or quotations."""
    plain: str = ""
    """This is only what people wrote to the bot."""
    last_words: str = ""
    earlier: str | None = None
    """A new session is told this of the thread's past. It is None for a session that knows it."""

    @property
    def is_follow_up(self) -> bool:
        return not self.plain

    @property
    def title(self) -> str:
        return shorten(" ".join((self.plain or self.last_words).split()), 80) or "AxonX"


class Prompts:
    def __init__(
        self,
        store: Store,
        kinds: Kinds,
        chat: Chat,
        attachments: Attachments,
        budget: ContextBudget,
        words: Words,
        keep_turns: int,
    ) -> None:
        self._store, self._chat, self._budget, self._words, self._keep_turns = store, chat, budget, words, keep_turns
        self._kinds, self._attachments = kinds, attachments

    async def question(self, turn: Turn) -> Question:
        thread, room, items = (
            self._store.threads.get(turn.thread_id),
            self._budget.room,
            self._store.inbox.of_turn(turn.id),
        )
        asides = [item for item in items if item.ts and not item.is_asking]
        asking = [item for item in items if item.ts and item.is_asking]
        spoken = [item for item in items if item.is_asking or not item.ts]
        texts = {item.id: await self._chat.decode(item.text) if item.ts else item.text for item in spoken}
        past = None if thread.session_turns else await self._past(thread, turn)
        overheard = [await self._aside(item) for item in first_and_newest(asides, MAX_QUOTED)]
        around = [*reversed(overheard), *reversed(past.quotes if past else ())]
        worded = [*(texts[item.id] for item in asking), *(quote.text for quote in around if quote.name != "you")]
        linked = await self._chat.linked(worded, turn.user, thread)

        # The files that the bot was handed come first, and only of those is the thread told what was left out.
        handed = list(dict.fromkeys(file for item in asking for file in item.files))
        others = list(dict.fromkeys(file for quote in (*linked, *around) for file in quote.files if file not in handed))
        files = [*handed, *others[: max(MAX_FILES - len(handed), 0)]]
        self._note_files(thread, items, past)
        attached = self._with_references(thread, await self._attachments.read(files, room // 4))
        if remarks := [remark for each in attached[: len(handed)] if (remark := each.remark(self._words))]:
            is_short = any(each.reading.problem for each in attached[: len(handed)])
            notice = Notice(self._words("file.title" if is_short else "file.title_unsure"), "\n".join(remarks))
            self._store.outbox.notice(turn.thread_id, f"files-{turn.id}", notice)

        said = [await self._spoken(item, texts[item.id]) for item in spoken]
        quotes = [
            quotations(overheard, room // 8, files, len(asides) - len(overheard)),
            quotations(linked, room // 8, files),
        ]
        text = "\n".join(filter(None, [*quotes, *(each.tagged for each in attached), *said]))
        return Question(
            prompt=Prompt(text, [("image/jpeg", each.image) for each in attached if each.image]),
            spoken="\n".join(said),
            plain="\n".join(texts[item.id] or " ".join(file.name for file in item.files) or "…" for item in asking),
            last_words=texts[items[-1].id].partition("\n")[0][:200],
            earlier=None if thread.session_turns else self._earlier(past, files),
        )

    async def whole(self, thread: Thread, turn: Turn, briefing: str, question: Question) -> Prompt:
        """Gives the question, after whatever the thread's session does not know."""
        earlier = question.earlier
        if earlier is None and not thread.session_turns:  # The session was replaced during the turn.
            earlier = self._earlier(await self._past(thread, turn), ())
        missed = [earlier, self._recap(thread), self._already_requested(turn)]
        return replace(question.prompt, text="\n".join(filter(None, [*missed, briefing, question.prompt.text])))

    def _note_files(self, thread: Thread, items: Sequence[Item], past: Past | None) -> None:
        """A file of a linked message, or of another thread of a direct message, is read but is never an input."""
        for position, files in [*(past.files.items() if past else ()), *((one.position, one.files) for one in items)]:
            self._store.thread_files.note(thread.id, files, position)

    def _with_references(self, thread: Thread, attached: Sequence[Attachment]) -> list[Attachment]:
        known = self._store.thread_files
        for each in attached:
            known.complete(thread.id, each.file)
        references = {one.file.id: one.reference for one in numbered(known.in_thread(thread.id) if attached else ())}
        return [replace(each, reference=references.get(each.file.id, "")) for each in attached]

    async def _name(self, item: Item) -> str:
        return item.app.name or "an app" if item.app and is_app(item.user) else await self._chat.name(item.user)

    async def _spoken(self, item: Item, text: str) -> str:
        if item.ts is None:
            return news(item.text, item.quoted)
        time = local_time(item.position, await self._chat.timezone(item.user))
        note = {"note": "an app, not a person"} if is_app(item.user) else {}
        return tag("message", text, name=await self._name(item), user=item.user, time=time, **note)

    async def _aside(self, item: Item) -> Quote:
        note = "an earlier message, as it has since been edited" if item.edit_of else "not addressed to you"
        return Quote(await self._name(item), await self._chat.decode(item.text), note, item.files)

    async def _past(self, thread: Thread, turn: Turn) -> Past | None:
        """Reads, for a new session, the thread before the bot was mentioned, or before its session was lost."""
        items = self._store.inbox.of_turn(turn.id)
        own = {ts for item in items for ts in (item.ts, item.edit_of) if ts}
        if any(
            item.ts == thread.ts and item.is_asking and (thread.is_direct or item.edited_ts == UNEDITED)
            for item in items
        ):
            # The turn that began the thread has nothing before it there.
            return Past(
                await recent_exchanges(self._store, self._kinds, self._chat, thread) if thread.is_direct else []
            )
        return await self._chat.history(thread, own | self._store.inbox.timestamps(thread.id), MAX_QUOTED)

    def _earlier(self, past: Past | None, read: Collection[File]) -> str:
        if past is None:
            return news("The earlier messages of this thread could not be read.")
        return quotations(past.quotes, self._budget.room // 4, read, past.left_out)

    def _recap(self, thread: Thread) -> str:
        """Repeats what a summary might lose, in the first turn after one or in an old thread's new session."""
        if not (thread.compacted or (thread.turns and not thread.session_turns)):
            return ""
        store = self._store
        exchanges = [
            f"{turn.question}\n{tag('earlier', turn.answer, name='you')}"
            for turn in reversed(store.turns.latest(thread.id, self._keep_turns))
        ]
        kept = shortened_to_fit(exchanges, self._budget.room // 4)
        if kept:
            heading = (
                f"The last {counted(len(kept), 'exchange follows', 'exchanges follow')}, word for word unless marked. "
                "They are already answered."
            )
            kept.insert(0, news(heading))
        if facts := open_work(store, self._kinds, thread.id):
            kept.append(news("This thread's open requests and Tasks:", "\n".join(facts)))
        return "\n".join(kept)

    def _already_requested(self, turn: Turn) -> str:
        made = [self._kinds.describe(request) for request in self._store.requests.of_turn(turn.thread_id, turn.id)]
        if not made:
            return ""
        return news("This turn was cut off, and runs again. Do not repeat these:", "\n".join(made))
