"""A thread that the bot itself opens at the top of a channel, at most once through crashes and lost replies."""

from enum import Enum, auto

from axonx_bot.store.database import Store
from axonx_bot.store.threads import Thread


class NoThread(Enum):
    NOT_YET = auto()
    REFUSED = auto()
    """Slack will never take the notice. The outbox has said so, where it could."""


def thread_under(store: Store, channel: str, key: str, user: str = "") -> Thread | NoThread:
    """The thread under `outbox.notice(channel, key, …)`, in which a reply needs no mention. `user` is its owner.

    It writes only the first time that it gives a thread, so a worker can ask after every commit.
    """
    post = store.outbox.notice_under(channel, key)
    if not (post and post.channel and post.ts):
        return NoThread.REFUSED if post and post.drawn else NoThread.NOT_YET
    if thread := store.threads.at(post.channel, post.ts):
        return thread
    with store.write():
        thread = store.threads.open(post.channel, post.ts, user, post.ts)
        store.threads.set_following(thread.id, True)
    return store.threads.get(thread.id)
