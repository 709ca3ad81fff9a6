"""Holds what Slack sends while another process has locked the database, since a click or a form is never sent again."""

from collections.abc import Awaitable, Callable

from axonx_bot.store import Store

type Next = Callable[[], Awaitable[object]]


def waiting_for_database(store: Store) -> Callable[[Next], Awaitable[None]]:
    """Bolt middleware."""

    async def wait(next_: Next) -> None:
        await store.unlocked()
        await next_()

    return wait
