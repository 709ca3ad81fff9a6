"""Finds out who can see which channel. Where Slack does not say, the answer is no."""

import asyncio
import logging
from collections.abc import Awaitable, Collection
from itertools import compress

from axonx_bot.gate.access import LookupFailed
from axonx_bot.slack.api import Api, Identity, SlackError
from axonx_bot.slack.directory import LOOKUP_SECONDS, SlackDirectory

log = logging.getLogger(__name__)

MAX_LOOKUPS = 50
"""At most this many readers of one channel are looked up. Slack answers about 100 such look-ups a minute."""


class SlackVisibility:
    """Channels and their members are not cached, so someone who has left a channel loses sight of it at once."""

    def __init__(self, api: Api, me: Identity, directory: SlackDirectory) -> None:
        self._api, self._me, self._directory = api, me, directory

    async def can_see(self, user: str, channel: str) -> bool:
        return bool(await _or_none(self._can_see(user, channel)))

    async def is_public(self, channel: str) -> bool:
        return not channel.startswith("D") and bool(await _or_none(self._is_public(channel)))

    async def fit_to_show(self, channels: Collection[str], user: str, here: str) -> set[str]:
        """Gives `here`, and those of the channels that everyone who reads `here` can see.

        A private channel is shown in no other channel, even one with the same members, since others may join later.
        """
        # A person has one direct message with the bot, and nobody else reads it.
        others = [channel for channel in set(channels) if channel != here and not channel.startswith("D")]
        if here.startswith("D"):
            checks = [self._can_see(user, channel) for channel in others]
        elif others and (readers := await _or_none(self._readers(here))):
            checks = [self._is_open_to({user, *readers}, channel) for channel in others]
        else:
            checks = []
        return {here, *compress(others, await asyncio.gather(*map(_or_none, checks)))}

    async def _can_see(self, user: str, channel: str) -> bool:
        if await self._is_public(channel) and await self._sees_public_channels(user):
            return True
        return user in await self._members(channel)

    async def _is_open_to(self, readers: set[str], channel: str) -> bool:
        if not await self._is_public(channel):
            return False
        if len(outside := readers - await self._members(channel)) > MAX_LOOKUPS:
            return False
        for user in outside:
            if not ((await self._directory.person(user)).is_bot or await self._sees_public_channels(user)):
                return False
        return True

    async def _sees_public_channels(self, user: str) -> bool:
        """A guest, or a colleague from another workspace, sees only the channels that they were let into."""
        person = await self._directory.person(user)
        return person.is_member and person.team == self._me.team

    async def _is_public(self, channel: str) -> bool:
        info = (await self._api.retrying("conversations.info", channel=channel))["channel"]
        return info.get("is_private") is False and not (info.get("is_im") or info.get("is_mpim"))

    async def _readers(self, channel: str) -> set[str] | None:
        """Gives None for a shared channel, which another workspace's people may read without having joined it."""
        info = (await self._api.retrying("conversations.info", channel=channel))["channel"]
        is_shared = any(map(info.get, ("is_shared", "is_ext_shared", "is_org_shared", "is_pending_ext_shared")))
        return None if is_shared else await self._members(channel)

    async def _members(self, channel: str) -> set[str]:
        members, cursor = set[str](), None
        while True:
            page = await self._api.retrying("conversations.members", channel=channel, limit=1000, cursor=cursor)
            members.update(page["members"])
            if not (cursor := (page.get("response_metadata") or {}).get("next_cursor")):
                return members


async def _or_none[T](question: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(question, LOOKUP_SECONDS)
    except (SlackError, LookupFailed, TimeoutError) as error:
        log.info("Could not tell who can see a channel: %r", error)
        return None
