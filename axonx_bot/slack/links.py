"""Links to messages. They are built here, since `chat.getPermalink` would cost a call for each."""

from axonx_bot.slack.api import Identity
from axonx_bot.store.threads import Thread


def message_link(me: Identity, thread: Thread, ts: str | None) -> str:
    """To a message in the thread, or to its root."""
    path = f"archives/{thread.channel}/p{(ts or thread.ts).replace('.', '')}"
    return f"{me.url}{path}?thread_ts={thread.ts}&cid={thread.channel}"
