"""Tells somebody of an outbox row that Slack will never take."""

from axonx_bot.store import Store
from axonx_bot.store.outbox import Kind, Notice, Post
from axonx_bot.wording import Words

_KEY = "refused-"


def tell_of_refusal(store: Store, words: Words, post: Post, reason: str) -> None:
    """In the row's own place. If that is refused too, privately to whoever began the thread, and then only the log."""
    if post.kind in (Kind.STATUS, Kind.TITLE, Kind.REACTION) or post.body.get("only_for"):
        return
    key = f"{_KEY}{post.id}"
    if post.kind is Kind.FILE:
        store.outbox.notice(
            post.destination, key, Notice(words("delivery.file_refused", name=post.body["name"]), reason)
        )
    elif not post.key.startswith(_KEY):
        # A notice's own sentence is worth keeping, since what Slack refused is most likely its table or detail.
        detail = "\n".join(filter(None, [reason, post.body.get("text")]))
        notice = Notice(words("delivery.message_refused"), detail, mention=post.body.get("mention", ()))
        store.outbox.notice(post.destination, key, notice)
    elif isinstance(post.destination, int):
        thread = store.threads.get(post.destination)
        notice = Notice(post.body["text"], post.body["detail"], only_for=thread.started_by)
        store.outbox.notice(thread.channel, key, notice)
