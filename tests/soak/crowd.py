"""The people, and a Slack that doubles and reorders what they say. What they did is kept for the count."""

import asyncio
import math
import random
import time
from dataclasses import dataclass, field

from axonx_bot.sandbox.slack import Message
from axonx_bot.sandbox.slack.people import control
from tests.soak.script import MARK, file_for
from tests.world import World

PEOPLE = [f"UPERSON{number}" for number in range(12)]
LIVE_THREADS = 10
NEW_THREAD_SHARE = 0.1
# A Task costs seconds of CPU, so only a few dozen are asked for, and in a very long soak one in a hundred messages.
MOST_REQUESTS = 35
STUDY_FATES = ("approve", "approve", "stop", "approve", "approve", "stop", "approve", "reject")
CLICK_AGAIN_SECONDS = 4
CHANNELS = ["CRESEARCH", "CDATA", "CRISK"]
SCHEDULES_CHANNEL = "CNIGHTLY"


@dataclass(eq=False)
class Said:
    mark: str
    message: Message
    has_mention: bool
    at: float


@dataclass(eq=False)
class Talk:
    name: str
    said: list[Said] = field(default_factory=list)

    @property
    def root(self):
        return self.said[0].message


def is_card(message):
    return message.is_bot and World.has_key(message, "request")


def _number(mark):
    return int(mark.partition("M")[2])


class Crowd:
    def __init__(self, slack, seed, messages, studies, group):
        self._slack, self._random, self._group = slack, random.Random(seed), group
        self.talks = []
        self.said = {}
        self.approved = set()
        """The marks of Tasks whose requester pressed Approve."""
        self.lost_edits = []
        self.followers = []
        self._clicked_at, self._followed = {}, set()
        self._verbs = self._random.choices(["ask", "look", "essay"], [85, 12, 3], k=messages)
        self._fates = {}
        requests = max(min(messages // 5, MOST_REQUESTS), messages // 100)
        for turn, number in enumerate(self._random.sample(range(messages), requests)):
            self._verbs[number] = "plan" if turn % 3 == 2 else "run"
            self._fates[number] = ("approve", "intrude", "approve", "reject", "approve", "approve", "ignore")[turn % 7]
        # Studies take long, so none is asked for in the last fifth of the talk.
        free = [number for number in range(messages * 4 // 5) if number not in self._fates]
        for turn, number in enumerate(sorted(self._random.sample(free, studies))):
            self._verbs[number], self._fates[number] = "study", STUDY_FATES[turn % len(STUDY_FATES)]
        for user in PEOPLE:
            slack.add_user(user, user.title())

    async def speak(self, count):
        for _ in range(count):
            await self._say_one()
            await asyncio.sleep(self._random.expovariate(5))

    def want_a_task(self):
        """Make the next message, if one is still to come, ask for a Task that its author will approve."""
        number = len(self.said)
        if number < len(self._verbs) and self._verbs[number] != "study":
            self._verbs[number], self._fates[number] = "run", "approve"

    async def jumble_a_thread(self):
        """A mention, another person's plain reply and a second mention, whose events arrive in any order."""
        chance = self._random
        self._put_in("ask", "ask", "ask")
        first, second = chance.sample(PEOPLE, 2)
        talk = self._new_talk()
        messages = [await self._say(talk, first, True, channel=chance.choice(CHANNELS))]
        for user, has_mention in ((second, False), (chance.choice([first, second]), True)):
            messages.append(await self._say(talk, user, has_mention, thread=talk.root))
        events = [event for message in messages for event in self._slack.events_for(message)]
        for event in chance.sample(events, len(events)):
            await self._send([event], chance.choice([0, 0.05, 0.5]), retry=0)

    async def ask_for_a_card(self):
        """In a thread of its own. Nobody decides it before `settle`."""
        [number] = self._put_in("run")
        self._fates[number] = "ignore"
        talk = self._new_talk()
        self._deliver(await self._say(talk, self._random.choice(PEOPLE), True, channel=CHANNELS[0]))
        return talk.said[0]

    def settle(self, said, fate):
        self._fates[_number(said.mark)] = fate

    async def keep_deciding(self):
        """A click is lost while the bot is down, so people press again for as long as they see the button."""
        while True:
            for card in self.undecided():
                if time.monotonic() > self._clicked_at.get(card, 0) + CLICK_AGAIN_SECONDS:
                    await self._decide(card)
            await asyncio.sleep(0.5)

    def undecided(self):
        """Cards that someone has yet to deal with."""
        cards = [m for m in self._slack.messages.values() if is_card(m) and "Approve" in m.buttons]
        cards = [card for card in cards if card.channel != SCHEDULES_CHANNEL]
        wanted = {"approve", "stop", "reject"}
        return [
            card
            for card in cards
            if self._fate(card) in wanted or (self._fate(card) == "intrude" and card not in self._clicked_at)
        ]

    def _put_in(self, *verbs):
        """Puts these before the messages that are still to come, and gives their numbers."""
        at = len(self.said)
        self._verbs[at:at] = verbs
        self._fates = {number + len(verbs) * (number >= at): fate for number, fate in self._fates.items()}
        return range(at, at + len(verbs))

    def _fate(self, card):
        return self._fates[_number(MARK.search(card.content)[0])]

    async def _decide(self, card):
        mark, fate = MARK.search(card.content)[0], self._fate(card)
        user = self.said[mark].message.user
        self._clicked_at[card] = time.monotonic()
        if fate in ("approve", "stop"):
            self.approved.add(mark)
            if self._verbs[_number(mark)] == "study" and card not in self._followed:
                self._followed.add(card)
                self.followers.append(self._group.create_task(self._follow_study(card, user, fate)))
        if fate == "intrude":
            user = next(other for other in PEOPLE if other != user)
        for _ in range(2):
            if "Approve" in card.buttons:
                await self._slack.click(user, card, "Reject" if fate == "reject" else "Approve")

    async def _follow_study(self, card, user, fate):
        """Its owner may stop it at any moment. Afterwards they press buttons on a screen that has not caught up."""
        seen = [control(card.blocks, "button", "Approve")]
        stop_at = math.inf
        while {"Approve", "Stop"} & set(card.buttons):
            if "Stop" in card.buttons and len(seen) == 1:
                seen.append(control(card.blocks, "button", "Stop"))
                stop_at = time.monotonic() + self._random.uniform(0, 12) if fate == "stop" else math.inf
            if time.monotonic() > stop_at:
                stop_at += CLICK_AGAIN_SECONDS
                await self._press_twice(user, card, seen[1:])
            await asyncio.sleep(0.5)
        await self._press_twice(user, card, seen)

    async def _press_twice(self, user, card, buttons):
        for button in buttons * 2:
            await self._slack.press(user, card, button["action_id"], button["value"])

    async def _say_one(self):
        chance = self._random
        if not self.talks or chance.random() < NEW_THREAD_SHARE:
            talk = self._new_talk()
            user = chance.choice(PEOPLE)
            where = {"channel": chance.choice([*CHANNELS, f"D{user}"])}
        else:
            talk = chance.choice(self.talks if chance.random() < 0.1 else self.talks[-LIVE_THREADS:])
            is_alone = talk.root.channel.startswith("D") or chance.random() < 0.6
            user = talk.root.user if is_alone else chance.choice(PEOPLE)
            where = {"thread": talk.root}
        self._deliver(await self._say(talk, user, not talk.said or chance.random() < 0.3, **where))

    def _new_talk(self):
        self.talks.append(Talk(f"T{len(self.talks)}"))
        return self.talks[-1]

    async def _say(self, talk, user, has_mention, **where):
        number = len(self.said)
        mark = f"{talk.name}M{number}"
        text = f"<@{self._slack.bot_user}> " * has_mention + f"{self._verbs[number]} {mark}"
        has_file = self._verbs[number] == "run" and number % 4 < 3
        files = [self._slack.add_file("prices.csv", file_for(mark).encode(), "text/csv")] if has_file else []
        message = await self._slack.say(user, text, files=files, deliver=False, **where)
        self.said[mark] = Said(mark, message, has_mention, time.perf_counter())
        talk.said.append(self.said[mark])
        return message

    def _deliver(self, message):
        """One in ten is overtaken by later messages, and one in ten comes again, perhaps after a restart."""
        chance, events = self._random, self._slack.events_for(message)
        chance.shuffle(events)
        self._group.create_task(self._send(events, chance.uniform(0.2, 3) if chance.random() < 0.1 else 0, retry=0))
        if chance.random() < 0.1:
            self._group.create_task(self._send(events, chance.choice([0, 1, 8]), retry=1))

    async def _send(self, events, delay, retry):
        await asyncio.sleep(delay)
        for event in events:
            await self._slack.send_event(event, retry)
