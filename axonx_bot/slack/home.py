"""Draws App Home: the requests that wait for a person, each feature's section, and the person's recent threads.

A redraw must never bring another button under the pointer. So while Home is open, each entry that has had buttons keeps
its place and its shape, and a new one goes below them all. Lists that grow have no buttons, and come last.
"""

import asyncio
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from string import digits
from typing import ClassVar

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.blocks import Block, code
from axonx_bot.blockkit.interactions import Command, Press
from axonx_bot.gate import Gate
from axonx_bot.gate.access import LookupFailed
from axonx_bot.gate.cards import MessageLink
from axonx_bot.slack.api import Api
from axonx_bot.store import Store
from axonx_bot.store.requests import Request
from axonx_bot.store.threads import Thread
from axonx_bot.support.workers import Lanes
from axonx_bot.wording import Words

MORE = "more"
NEWEST = "newest"
APPROVALS = "home.approvals"
MAX_THREADS = 10
MAX_BLOCKS = 100
CARD_BLOCKS = 50
"""When Home is opened, one page of waiting requests may take this many blocks."""
SECTION_ENTRIES = 4
"""A feature's section gets this many entries with buttons, and a line for each of the rest."""
ENTRY_BLOCKS = 80
"""A new entry is added only while all of them together take no more blocks than this."""
OPEN_SECONDS = 3600
"""Slack does not say when Home is closed, so it is kept up to date for this long after its last use."""
PASSING_SECONDS = 60
"""Home says for this long that a click met a passing failure of AxonX."""

_PAGER = "pager"

type Place = tuple[str, int]
"""An entry is known by its section's title and its request's number."""


class HomeSection:
    """A feature lists requests, which have buttons, or rows, which have none."""

    title: ClassVar[str]
    """This is the wording key of the section's heading."""

    def version(self) -> object:
        """An open Home is drawn again whenever this changes."""
        raise NotImplementedError

    def requests(self, user: str) -> list[Request]:
        return []

    def entry(self, request: Request) -> list[Block]:
        """Draws one of those requests with its buttons."""
        return []

    def line(self, request: Request) -> str:
        """Gives a line of markup for a request that has no room for an entry."""
        raise NotImplementedError

    def rows(self, user: str, since: float) -> list[str]:
        """Gives lines of markup for a Home that was opened at this time."""
        return []


@dataclass
class _Tab:
    """Remembers what one person's open Home shows."""

    opened_at: float
    offset: int = 0
    used_at: float = field(default_factory=time.monotonic)
    entries: dict[Place, list[Block]] = field(default_factory=dict)
    known: set[int] | None = None
    """These requests were waiting at the first drawing, so any other is new."""
    oldest: int = 0
    """Waiting requests with a lower number than this are on later pages."""
    refusals: dict[int, tuple[str, float]] = field(default_factory=dict)
    """Each request's number has the reason why the person's last click on it was refused, and when that goes."""
    version: object = None
    published: list[Block] = field(default_factory=list)

    def reasons(self) -> dict[int, str]:
        return {number: reason for number, (reason, until) in self.refusals.items() if time.monotonic() < until}

    def numbers(self, title: str) -> set[int]:
        return {number for section, number in self.entries if section == title}

    def place(self, place: Place, entry: list[Block], most: int = ENTRY_BLOCKS) -> bool:
        """Puts the entry where it already stands, or else last if there is room for it, its heading and its rule."""
        headings = len(list(groupby(title for title, _ in self.entries))) + 1
        needed = headings + sum(len(drawn) + 1 for drawn in (*self.entries.values(), entry))
        if fits := place in self.entries or not self.entries or needed <= most:
            self.entries[place] = entry
        return fits


class Home:
    def __init__(
        self, api: Api, store: Store, gate: Gate, sections: Sequence[HomeSection], link: MessageLink, words: Words
    ) -> None:
        self._api, self._store, self._gate, self._sections = api, store, gate, sections
        self._link, self._words = link, words
        self._tabs: dict[str, _Tab] = {}
        self._changes = asyncio.Event()
        self.lanes = Lanes(self._outdated, self._publish, self._changes, limit=2)

    def open(self, user: str, offset: int = 0) -> None:
        """Lays Home out afresh. `offset` is how many waiting requests to pass over."""
        self._tabs[user] = _Tab(self._store.now(), offset)
        self._changes.set()

    async def turn_page(self, press: Press) -> None:
        self.open(press.user, int(press.value))

    def pressed(self, user: str, shown: list[Block], value: str) -> None:
        """Notes a click on Home. After a restart or a long rest, the places are read back from what Slack shows."""
        if tab := self._tabs.get(user):
            tab.used_at = time.monotonic()
            tab.refusals = {number: why for number, why in tab.refusals.items() if not value.startswith(f"{number}:")}
        elif shown[0].get("block_id") == _PAGER:  # An earlier release marked no places, and its Home is left alone.
            tab = self._tabs[user] = _Tab(self._store.now())
            for block in shown:
                if found := re.fullmatch(r"(.+)/(\d+)/(.+)", block.get("block_id", "")):
                    tab.entries.setdefault((found[1], int(found[2])), []).append(block | {"block_id": found[3]})
            self._changes.set()

    def explain(self, user: str, number: int, reason: str, *, is_passing: bool) -> bool:
        """Shows why a click was refused, below that request's buttons. Gives False if the person's Home is not open."""
        if tab := self._tabs.get(user):
            tab.refusals[number] = reason, time.monotonic() + PASSING_SECONDS if is_passing else math.inf
            self._changes.set()
        return tab is not None

    async def list_approvals(self, command: Command) -> list[Block]:
        user = command.user
        requests = [one for one in self._pending() if user in one.requesters or await self._waits_for(user, one)]
        return self._listed("home.pending", [self._gate.cards.row(request) for request in requests])

    def _outdated(self) -> list[str]:
        self._tabs = {user: tab for user, tab in self._tabs.items() if time.monotonic() - tab.used_at < OPEN_SECONDS}
        shared = self._shared_version() if self._tabs else None
        return [user for user, tab in self._tabs.items() if tab.version != (shared, self._own_version(tab))]

    def _shared_version(self) -> object:
        sections = [section.version() for section in self._sections]
        return self._store.requests.pending_versions(), self._store.interactions.edited(), sections

    def _own_version(self, tab: _Tab) -> object:
        return self._store.requests.versions([number for _, number in tab.entries]), tab.reasons()

    async def _publish(self, user: str) -> None:
        """A call that fails leaves the version as it was, so the lane tries again after a rest."""
        tab = self._tabs[user]
        version = self._shared_version(), self._own_version(tab)
        if refused := await self._gate.access.refusal(user, None):
            drawn = [blocks.plain(self._words(refused))]
        else:
            drawn = self._draw(user, tab, [one for one in self._pending() if await self._waits_for(user, one)])
        if drawn != tab.published:
            tab.published = []  # A call with no answer may have changed what Slack shows.
            await self._api.retrying("views.publish", user_id=user, view={"type": "home", "blocks": drawn})
        tab.published, tab.version = drawn, version

    def _draw(self, user: str, tab: _Tab, waiting: list[Request]) -> list[Block]:
        left_out = self._place_cards(tab, waiting)
        lists = {APPROVALS: [self._words("home.more_waiting", count=len(left_out))] if left_out else []}
        for section in self._sections:
            rest = map(section.line, self._place_section(tab, section, section.requests(user)))
            lists[section.title] = [*rest, *section.rows(user, tab.opened_at)]
        lists["home.threads"] = [*map(self._thread_row, self._store.threads.recent_of(user, MAX_THREADS))]

        older = sum(request.id < tab.oldest for request in left_out)
        drawn = [self._pager(older, len(waiting)), *self._entries(tab)]
        titles = [title for title, _ in tab.entries]
        for title, rows in lists.items():
            if rows or title not in titles:
                has_heading = titles[-1:] == [title] == [APPROVALS]
                drawn += blocks.listing(rows, self._words) if has_heading else self._listed(title, rows)
        return drawn[:MAX_BLOCKS]

    def _place_cards(self, tab: _Tab, waiting: list[Request]) -> list[Request]:
        """Brings the cards up to date, and gives the waiting requests that have no place. The newest come first."""
        if tab.known is None:
            if not tab.entries:  # Otherwise the places were read back from Slack.
                for request in waiting[tab.offset if tab.offset < len(waiting) else 0 :]:
                    if not tab.place((APPROVALS, request.id), self._card(request), CARD_BLOCKS):
                        break
            tab.known, tab.oldest = {request.id for request in waiting}, min(tab.numbers(APPROVALS), default=0)
        for request in reversed(waiting):
            if (APPROVALS, request.id) in tab.entries or request.id not in tab.known:
                tab.place((APPROVALS, request.id), self._card(request))
        for number in tab.numbers(APPROVALS) - {request.id for request in waiting}:
            if decided := self._store.requests.find(number):
                tab.place((APPROVALS, number), self._gate.cards.settled(decided, tab.entries[APPROVALS, number]))
        return [request for request in waiting if (APPROVALS, request.id) not in tab.entries]

    def _card(self, request: Request) -> list[Block]:
        return self._gate.cards.draw(request, is_copy=True)[1]

    def _place_section(self, tab: _Tab, section: HomeSection, requests: list[Request]) -> list[Request]:
        """Brings the section's entries up to date, even those that it no longer lists, and gives the rest."""
        for request in filter(None, map(self._store.requests.find, tab.numbers(section.title))):
            tab.place((section.title, request.id), section.entry(request))
        for request in requests:
            if request.id not in (placed := tab.numbers(section.title)) and len(placed) < SECTION_ENTRIES:
                tab.place((section.title, request.id), section.entry(request))
        return [request for request in requests if (section.title, request.id) not in tab.entries]

    def _pager(self, older: int, waiting: int) -> Block:
        """It is always there and always first, so a double click on it cannot reach a card of the next page."""
        buttons = [blocks.labelled_button(self._words("home.newest"), NEWEST, "0")]
        if older:
            buttons.append(blocks.labelled_button(self._words("button.more", count=older), MORE, str(waiting - older)))
        return blocks.actions(buttons)[0] | {"block_id": _PAGER}

    def _entries(self, tab: _Tab) -> list[Block]:
        """Each block's ID names its place. A refusal stands in for the rule below its entry."""
        drawn, heading, refusals = [], "", tab.reasons()
        for (title, number), entry in tab.entries.items():
            if title != heading:
                drawn.append(blocks.header(self._words(heading := title)))
            for at, block in enumerate(entry):
                drawn.append(block | {"block_id": f"{title}/{number}/{at}{block.get('block_id', '').lstrip(digits)}"})
            drawn.append(self._refusal(number, refusals.pop(number)) if number in refusals else {"type": "divider"})
        return drawn + [self._refusal(*refusal) for refusal in list(refusals.items())[-1:]]

    def _refusal(self, number: int, reason: str) -> Block:
        return blocks.plain(self._words("home.refused", number=number, reason=reason))

    def _pending(self) -> list[Request]:
        pending = sorted(self._store.requests.pending(), key=lambda request: -request.id)
        return [request for request in pending if not self._store.threads.get(request.thread_id).deleted]

    async def _waits_for(self, user: str, request: Request) -> bool:
        """A request in somebody's direct messages waits only for them, and for those who were sent a copy."""
        is_private = self._store.threads.get(request.thread_id).is_direct and user not in request.requesters
        if user in request.votes or (is_private and user not in self._store.outbox.holders_of_copy(request.id)):
            return False
        try:
            return bool(await self._gate.policy.quorum_of(request).counts_for(user))
        except LookupFailed:
            return False

    def _listed(self, title: str, rows: Sequence[str]) -> list[Block]:
        return [blocks.header(self._words(title)), *blocks.listing(rows, self._words)]

    def _thread_row(self, thread: Thread) -> str:
        return f"{code(thread.title)} · <{self._link(thread, None)}|{self._words('home.open')}>"
