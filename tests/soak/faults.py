"""Everything that goes wrong, all of it from outside the bot.

- `kill -9` hits the bot at random, during a submit, or just as Slack carries out a write. It may then start with its
  clock a year ahead. The agent's processes are killed too, and so is AxonX, at random or during a submit.
- It also lies in wait for studies: as a search finishes, as a holdout is submitted, and as an ending is posted.
- Slack drops its socket, answers 429, 500 or 503, loses a request or a reply, loses a channel, or refuses the token.
- One event in ten is overtaken, one in ten comes twice, and some threads arrive in any order.
- An edit is saved and Approve is pressed at once, while AxonX is frozen for 4 s.
- The model gives up to twelve 529s in a row, and some answers stall.
- A gateway in front of AxonX answers 401 or 503 for two to four seconds.
- The disk is full for two to five seconds, by a limit on the size of the bot's files.
- `time.time` in the bot's process leaps ten days ahead, a year ahead and a year back.
- The database has failing writes, a held lock, an unreadable request, and the times of a clock that was a year ahead.
"""

import asyncio
import random
import re
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import cycle, islice

import psutil

from axonx_bot.sandbox.slack.methods import METHODS as ALL_METHODS
from axonx_bot.store.steps import StepState
from axonx_bot.support.workers import wait
from tests.soak.crowd import CHANNELS
from tests.soak.editing import edit_and_approve_at_once

WRITES = ("chat.postMessage", "chat.update", "chat.startStream", "chat.appendStream", "chat.stopStream")
METHODS = (*WRITES, "conversations.replies", "agents.sessions.setStatus", "*")
TABLES = ("inbox", "turns", "threads", "requests", "steps", "outbox", "runs", "processes")
STRIKE_WITHIN = 3
AIM_SECONDS = 4
DAY = 86400
YEAR = 365 * DAY


class Faults:
    def __init__(self, stage, crowd, script, seed):
        self._stage, self._slack, self._crowd, self._script = stage, stage.slack, crowd, script
        self._random = random.Random(seed)
        self._database, self._no_kill = asyncio.Lock(), asyncio.Lock()
        self.done = Counter()

    def rounds(self, kills):
        """Each round has one kill and four lesser faults, and four rounds hold every lesser kind.

        Every fourth is followed by a round with an edit and two bad rows. It has no kill, which may fail an edit.
        """
        killers = [
            [self.kill_bot_in_submit],
            [self.kill_agents],
            [self.kill_axonx_in_submit],
            [self.kill_bot_in_slack_write],
            [self.kill_agents, self.stop_bot],
            [self.kill_bot_and_start_a_year_ahead],
            [self.kill_bot_in_slack_write],
            [self.kill_agents],
            [self.kill_bot_in_slack_write],
            [self.kill_axonx, self.stop_bot],
        ]
        lesser = [
            *(self.drop_socket, self.slack_asks_to_reconnect, self.slack_429, self.slack_5xx, self.slack_reply_lost),
            *(self.slack_request_lost, self.model_overloaded, self.database_write_fails, self.database_locked),
            *(self.channel_gone, self.token_expired, self.thread_in_any_order),
            *(self.axonx_401, self.axonx_503, self.disk_full, self.clock_leaps),
        ]
        self._random.shuffle(lesser)
        others = cycle(lesser)
        rounds = []
        for number, faults in enumerate(islice(cycle(killers), kills), start=1):
            rounds.append([*faults, *islice(others, 4)])
            if number % 4 == 0:
                rounds.append([self.edit_while_axonx_is_frozen, self.unreadable_request, self.clock_was_ahead])
        return rounds

    async def strike(self, fault):
        if fault in (self.kill_bot_in_submit, self.kill_axonx_in_submit):
            self._crowd.want_a_task()
        else:
            await asyncio.sleep(self._random.uniform(0, STRIKE_WITHIN))
        await fault()
        self.done[fault.__name__] += 1

    async def ambush_studies(self):
        """A kill at random would seldom hit these moments, so they get one each in turn, beyond those of the rounds."""
        moments = cycle([self._holdout_submitted, self._study_ends, self._search_finishes])
        for moment in moments:
            struck = asyncio.Event()
            moment(struck)
            await struck.wait()
            if not self._no_kill.locked():
                async with self._no_kill:
                    await self.kill_bot()
                self.done[f"kill_bot_when{moment.__name__}"] += 1

    async def call_off(self, ambush):
        async with self._no_kill:
            ambush.cancel()

    def _holdout_submitted(self, struck):
        self._stage.gateway.on_opening = struck.set

    def _search_finishes(self, struck):
        self._script.searcher.on_finish = lambda: asyncio.get_running_loop().call_later(
            self._random.uniform(0, 0.3), struck.set
        )

    def _study_ends(self, struck):
        def is_ending(given):
            is_it = not struck.is_set() and re.search("[Ss]tudy.*has ended", str(given))
            if is_it:
                struck.set()
            return bool(is_it)

        self._slack.fail("chat.postMessage", "lost", when=is_ending)

    async def stop_bot(self):
        await self._stage.restart_bot(signal.SIGTERM)

    async def kill_bot(self):
        await self._stage.restart_bot(signal.SIGKILL)

    async def kill_bot_and_start_a_year_ahead(self):
        with self._stage.clock_wrong_by(YEAR):
            await self.kill_bot()
            await asyncio.sleep(2)

    async def kill_bot_in_submit(self):
        await self._submit_under_way()
        await self.kill_bot()

    async def kill_axonx_in_submit(self):
        await self._submit_under_way()
        await self.kill_axonx()

    async def kill_bot_in_slack_write(self):
        """Slack carries the write out, and the bot never hears of it."""
        over = asyncio.Event()

        def kill(_):
            if over.is_set():
                return False
            over.set()
            self._stage.bot.process.kill()
            return True

        self._slack.fail(self._random.choice(WRITES), "lost", when=kill)
        await wait(over, AIM_SECONDS)
        over.set()
        await self.kill_bot()

    async def kill_agents(self):
        for agent in await self._slack.until(self._stage.agents, 60):
            with suppress(psutil.NoSuchProcess):
                agent.kill()

    async def kill_axonx(self):
        await asyncio.to_thread(self._stage.axonx.kill)
        async with self._stage.gateway.closed():
            await asyncio.to_thread(self._stage.axonx.start)

    async def axonx_401(self):
        until = time.monotonic() + (seconds := self._random.uniform(2, 4))
        self._stage.gateway.is_token_wrong = lambda _: time.monotonic() < until
        await asyncio.sleep(seconds)

    async def axonx_503(self):
        until = time.monotonic() + (seconds := self._random.uniform(2, 4))
        self._stage.gateway.outage = lambda *_: 503 if time.monotonic() < until else None
        await asyncio.sleep(seconds)

    async def disk_full(self):
        await self._stage.fill_disk(self._random.uniform(2, 5))

    async def clock_leaps(self):
        for seconds in (10 * DAY, YEAR, -YEAR):
            with self._stage.clock_wrong_by(seconds):
                await asyncio.sleep(self._random.uniform(1, 1.5))

    async def drop_socket(self):
        await self._slack.drop_sockets()

    async def slack_asks_to_reconnect(self):
        await self._slack.disconnect()

    async def slack_429(self):
        self._fail(METHODS, 429)

    async def slack_5xx(self):
        self._fail(METHODS, self._random.choice([500, 503]))

    async def slack_reply_lost(self):
        self._fail(WRITES, "lost")

    async def slack_request_lost(self):
        self._fail(WRITES, "dropped")

    async def channel_gone(self):
        channel = self._random.choice([talk.root.channel for talk in self._crowd.talks[-5:]] or CHANNELS)
        error = self._random.choice(["channel_not_found", "is_archived"])
        await self._refuse_for_a_while(["*"], error, lambda given: channel in map(given.get, ("channel", "channel_id")))

    async def token_expired(self):
        await self._refuse_for_a_while(ALL_METHODS.keys() - {"apps.connections.open"}, "token_expired", lambda _: True)

    async def thread_in_any_order(self):
        await self._crowd.jumble_a_thread()

    async def edit_while_axonx_is_frozen(self):
        async with self._no_kill:
            await edit_and_approve_at_once(self._stage, self._crowd)

    async def model_overloaded(self):
        self._script.overloads += self._random.randint(1, 12)

    async def database_write_fails(self):
        table, write = self._random.choice(TABLES), self._random.choice(["INSERT", "UPDATE"])
        trigger = f"CREATE TRIGGER soak BEFORE {write} ON {table} BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        await self._for_a_while(trigger, "DROP TRIGGER soak", self._random.uniform(0.5, 3))

    async def database_locked(self):
        await self._for_a_while("BEGIN IMMEDIATE", "ROLLBACK", self._random.uniform(0.5, 3))

    async def unreadable_request(self):
        """An approved request with a waiting step. It is nobody's, so no count expects anything of it."""
        add = """BEGIN IMMEDIATE;
            CREATE TEMP TABLE request AS SELECT * FROM requests LIMIT 1;
            CREATE TEMP TABLE step AS SELECT * FROM steps LIMIT 1;
            UPDATE request SET id = -1, state = 'approved', votes = '{', plan = 'null';
            UPDATE step SET id = -1, request_id = -1, state = 'waiting';
            INSERT INTO requests SELECT * FROM request; INSERT INTO steps SELECT * FROM step; COMMIT"""
        remove = "DELETE FROM steps WHERE id = -1; DELETE FROM requests WHERE id = -1"
        await self._for_a_while(add, remove, self._random.uniform(2, 5))

    async def clock_was_ahead(self):
        """What a clock that was a year ahead, and was then corrected, leaves behind in the latest threads."""
        latest = "SELECT id FROM threads ORDER BY id DESC LIMIT 5"
        await self._for_a_while(f"UPDATE threads SET active_at = active_at + {YEAR} WHERE id IN ({latest})", "", 0)

    async def _submit_under_way(self):
        """If none comes soon, the kill goes ahead without one."""
        with suppress(TimeoutError):
            async with asyncio.timeout(3 * AIM_SECONDS):
                while not any(p.status is StepState.SENDING for p in self._stage.store.requests.in_flight()):  # noqa: ASYNC110
                    await asyncio.sleep(0.002)
                await asyncio.sleep(self._random.uniform(0, 0.04))

    def _fail(self, methods, error):
        for method in self._random.sample(methods, 2):
            self._slack.fail(method, error, times=self._random.randint(1, 4))

    async def _refuse_for_a_while(self, methods, error, applies):
        until = time.monotonic() + (seconds := self._random.uniform(2, 5))
        for method in methods:
            self._slack.fail(method, error, times=None, when=lambda given: time.monotonic() < until and applies(given))
        await asyncio.sleep(seconds)

    async def _for_a_while(self, do, undo, seconds):
        async with self._database:
            with closing(sqlite3.connect(self._stage.database, timeout=60, autocommit=True)) as connection:
                connection.executescript(do)
                await asyncio.sleep(seconds)
                connection.executescript(undo)
