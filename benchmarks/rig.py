"""One AxonX service and one scripted model for the whole run, and a fresh Slack and bot process for each measure.

The bot runs on its default config, and all of it is on loopback. Each measure says whether the local Slack's rate
limits are on. With them off, the bot still keeps to its own budget for streams and updates.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count, cycle
from pathlib import Path

import psutil

from axonx_bot.sandbox.bot import BotProcess, set_up
from axonx_bot.sandbox.idle import has_work_due
from axonx_bot.sandbox.model import Request, ScriptedModel, Step
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.slack import LocalSlack, Message
from axonx_bot.settings import BotFile
from axonx_bot.store import Store

QUESTION = "How did the momentum signal do?"
FIRST_WORD = "Momentum"
WRITING_SECONDS = 0.1
WAIT_SECONDS = 180
_PATHS = {"chat.startStream": "stream", "chat.postMessage": "post"}


def answer(_: Request) -> Step:
    """The first line comes at once and the rest a little later, so that a first word is not also the last."""
    written = asyncio.Event()
    asyncio.get_running_loop().call_later(WRITING_SECONDS, written.set)
    return Step([f"{FIRST_WORD} holds out of sample.\n", "Turnover stays within its budget."], hold=written)


def is_whole_answer(message: Message) -> bool:
    return message.is_bot and not message.streaming and "within its budget" in message.content


async def settle() -> None:
    """Wait until our child processes have stopped computing, so that one sample's after-work is not in the next."""

    def spent() -> float:
        total = 0.0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:2])
        return total

    for _ in range(30):
        before = spent()
        await asyncio.sleep(0.1)
        if abs(spent() - before) < 0.025:
            return


@dataclass(frozen=True)
class FirstWord:
    message: Message
    seconds: float
    path: str
    """`stream` or `post`."""


class Bot:
    def __init__(self, folder: Path, slack: LocalSlack) -> None:
        self.slack, self.process = slack, BotProcess(folder)
        self.database = folder / ".axonx" / "agent" / "slack-bot.sqlite3"
        self._channels = cycle(f"CTEAM{number}" for number in range(5))

    async def start(self) -> None:
        await self.process.start()
        await self.slack.connected()

    async def rested(self) -> None:
        """Until the pool has started its spares, which it does only after a pause in the talk."""
        async with asyncio.timeout(WAIT_SECONDS):
            while self._spares() < BotFile().turns.spares:  # noqa: ASYNC110 - the pool is in another process
                await asyncio.sleep(0.2)
        await settle()

    def _spares(self) -> int:
        """The connected processes whose sessions have no transcript yet."""
        used = [path.name for path in self.database.parent.glob("session-store/*/*")]
        with Store.read_only(self.database) as store:
            recorded = store.processes.all()
        commands = []
        for process in recorded:
            with suppress(psutil.NoSuchProcess):
                commands.append(" ".join(psutil.Process(process.pid).cmdline()))
        return sum(bool(command) and not any(name in command for name in used) for command in commands)

    async def say(self, user: str, thread: Message | None = None) -> Message:
        """A reply in the thread, or a mention that starts one. It is posted, and its events are yet to be sent."""
        if thread:
            return await self.slack.say(user, QUESTION, thread=thread, deliver=False)
        return await self.slack.say(user, f"<@{self.slack.bot_user}> {QUESTION}", next(self._channels), deliver=False)

    async def deliver(self, message: Message) -> None:
        for event in self.slack.events_for(message):
            await self.slack.send_event(event)

    async def first_word(self, user: str, thread: Message | None = None) -> FirstWord:
        """From the event leaving Slack to the call with the answer's first word arriving there."""
        message = await self.say(user, thread)
        seen, began = len(self.slack.calls), time.perf_counter()
        await self.deliver(message)
        await self.answered(message)
        calls = (c for c in self.slack.calls[seen:] if c.args.get("thread_ts") == (thread or message).ts)
        call = next(c for c in calls if c.method in _PATHS and not c.error)
        assert FIRST_WORD in str(call.args), call
        return FirstWord(message, call.at - began, _PATHS[call.method])

    async def answered(self, message: Message) -> None:
        await self.slack.until(lambda: is_whole_answer(self.slack.thread(message)[-1]), WAIT_SECONDS)

    async def quiet(self) -> None:
        await self.slack.acked()
        with Store.read_only(self.database) as store:
            await self.slack.until(lambda: not has_work_due(store, tasks=True), WAIT_SECONDS)


class Rig:
    def __init__(self, folder: Path, model: ScriptedModel, axonx: ScratchService, is_quick: bool) -> None:
        self.folder, self.model, self.axonx, self.is_quick = folder, model, axonx, is_quick
        self._serial = count()

    @asynccontextmanager
    async def bot(self, *, rate_limits: bool, **turns: int) -> AsyncIterator[Bot]:
        """On its defaults, but for `turns`. `rate_limits` is the local Slack's: the bot keeps to its own budget."""
        folder = self.folder / f"bot-{next(self._serial)}"
        async with LocalSlack() as slack:
            slack.rate_limits = rate_limits
            turns = {"spares": BotFile().turns.spares, **turns}
            set_up(folder, slack, self.model, self.axonx, {"turns": turns})
            bot = Bot(folder, slack)
            try:
                await bot.start()
                await bot.rested()
                yield bot
            finally:
                await bot.process.stop()


@asynccontextmanager
async def open_rig(folder: Path, is_quick: bool) -> AsyncIterator[Rig]:
    # The one change to AxonX's default agent: the CLI refuses its `bypassPermissions` when run as root.
    config = {"components": {"agent": {"default": {"permission_mode": "dontAsk"}}}}
    async with ScriptedModel() as model:
        model.respond = answer
        with ScratchService(folder / "axonx", config=config, env=model.environment) as axonx:
            yield Rig(folder, model, axonx, is_quick)
