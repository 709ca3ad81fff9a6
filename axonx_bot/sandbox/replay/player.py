"""Plays the lines in order. Before each one it waits until the bot has nothing more to do, so runs do not differ."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from axonx_bot.sandbox import stage
from axonx_bot.sandbox.bot import BotProcess, set_up
from axonx_bot.sandbox.idle import has_work_due
from axonx_bot.sandbox.model import ScriptedModel
from axonx_bot.sandbox.replay.acts import Acts, ReplaySlack, Stuck
from axonx_bot.sandbox.replay.lines import (
    Act,
    Channel,
    Event,
    Group,
    Line,
    Model,
    Person,
    Recording,
    Restart,
    Setup,
    read_recording,
)
from axonx_bot.sandbox.replay.operator_files import Config, read_config
from axonx_bot.sandbox.replay.recorded_replies import Answer, Answers
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.transcript import steady, transcript
from axonx_bot.store import Store
from axonx_bot.support.text import well_formed

PATIENCE_SECONDS = 120
NO_SEARCH = "a study's search is not recorded, so here it runs no trial, and all that follows from it differs"


@dataclass
class Outcome:
    transcript: str = ""
    notes: list[str] = field(default_factory=list)
    """Lines that had no effect, or not the one that their writer may have expected."""
    problem: str = ""
    """Why the replay ended early. The transcript goes as far as it got."""


def replay(path: Path, config_file: Path | None = None, plugins: Sequence[Path] = ()) -> Outcome:
    """Raises SetupError for a file that cannot be read, or settings that the bot refuses."""
    recording = read_recording(path)
    config = read_config(config_file) if config_file else Config().under(recording.header)
    with stage.scratch(plugins, config.service) as (folder, axonx):
        return asyncio.run(Player(recording, config, config_file is not None, folder, axonx).run())


class Player:
    def __init__(
        self, recording: Recording, config: Config, is_fixed: bool, folder: Path, axonx: ScratchService
    ) -> None:
        self._header, self._lines = recording.header, recording.lines
        self._config, self._is_fixed, self._folder, self._axonx = config, is_fixed, folder, axonx
        self._slack, self._model = ReplaySlack(self._header.bot_user), ScriptedModel()
        self._slack.ack_deadline = self._slack.trigger_lifetime = PATIENCE_SECONDS
        self._slack.rate_limits = False
        self._answers = Answers(self._lines)
        self._model.respond = self._answers.respond
        self._bot = BotProcess(folder)
        self._outcome = Outcome()

    async def run(self) -> Outcome:
        async with self._slack, self._model, AsyncExitStack() as stack:
            stack.push_async_callback(self._bot.stop)
            stack.callback(self._release_all)
            # The bot looks a person up after they act, so the first word on each holds from the start.
            self._meet(reversed(self._lines))
            await self._start(self._header)
            self._store = stack.enter_context(Store.read_only(self._axonx.workspace / "agent" / "slack-bot.sqlite3"))
            self._acts = Acts(self._slack, self._store, self._header.last_request)
            await self._play_all()
            self._outcome.notes += [NO_SEARCH] if self._answers.has_searched else []
            self._outcome.transcript = well_formed(steady(transcript(self._slack)))
        return self._outcome

    async def _play_all(self) -> None:
        line: Line = self._header
        try:
            for line in self._lines:
                await self._play(line)
            await self._until(lambda: self._is_idle(tasks=True))
        except (Stuck, AssertionError) as error:
            reason = error if isinstance(error, Stuck) else "the bot did not answer"
            self._outcome.problem = f"line {line.number}: {reason}"
            return
        unasked = [number for number, answer in self._answers.by_line.items() if not answer.was_asked]
        self._outcome.notes += [f"line {number}: no turn asked for this reply" for number in unasked]

    async def _play(self, line: Line) -> None:
        if isinstance(line, Model):
            await self._end_turn(self._answers.by_line[line.number])
        if not isinstance(line, Act | Event | Restart):
            return
        # A crash does not wait for Tasks.
        await self._until(lambda: self._is_idle(tasks=not (isinstance(line, Restart) or line.while_running)))
        for words in self._answers.cut_short:
            await self._shown(words.strip()[:8])
        self._answers.playing = line.number
        has_changed = self._meet(self._following(line))
        if isinstance(line, Restart):
            await self._restart(line)
            return
        if has_changed:  # the bot keeps its look-ups for minutes, which a replay does not wait out
            await self._restart(Setup())
        if isinstance(line, Event):
            await self._acts.inject(line.event)
        elif note := await self._acts.play(line):
            self._outcome.notes.append(f"line {line.number}: {note}")

    async def _end_turn(self, answer: Answer) -> None:
        is_over = answer.line.stopped and answer.was_asked
        await self._until(lambda: self._is_idle(tasks=not (answer.waiting or is_over)))
        answer.set()
        self._answers.playing = answer.line.number
        if answer.line.error or is_over:
            await self._until(lambda: self._is_idle(tasks=False))
            answer.is_spent = True

    async def _shown(self, words: str) -> None:
        """For a while only, since the bot may hold back or rewrite what the model says."""
        with suppress(AssertionError):
            await self._slack.until(
                lambda: any(m.is_bot and words in m.content for m in self._slack.messages.values()), 10
            )

    async def _restart(self, setup: Setup) -> None:
        await self._bot.kill()
        await self._start(setup)
        await self._until(lambda: self._is_idle(tasks=False))

    async def _start(self, setup: Setup) -> None:
        if not self._is_fixed:
            self._config = self._config.under(setup)
        (self._folder / "axonx.yaml").write_text(yaml.safe_dump(self._config.axonx), encoding="utf-8")
        # Turns that are held must not keep the next one from starting.
        turns = {**(self._config.bot.get("turns") or {}), "max_concurrent": 1000}
        settings = {**self._config.bot, "turns": turns, "axonx_config": "axonx.yaml"}
        workspace = {"AXONX_WORKSPACE_DIR": str(self._axonx.workspace)}
        set_up(self._folder, self._slack, self._model, self._axonx, settings, workspace)
        await stage.start(self._bot)

    def _following(self, line: Line) -> list[Line]:
        """The lines up to the next act. A change in a group is recorded after the click that it decided."""
        later = [other for other in self._lines if other.number > line.number]
        end = next((at for at, other in enumerate(later) if isinstance(other, Act | Event)), len(later))
        return later[:end]

    def _meet(self, lines: Iterable[Line]) -> bool:
        """Whether any person or group has changed."""
        before = dict(self._slack.users), dict(self._slack.groups)
        for line in lines:
            match line:
                case Person(id=id, name=name, guest=guest, bot=bot, timezone=timezone):
                    self._slack.add_user(id, name, guest=guest, bot=bot).timezone = timezone
                case Group(id=id, members=members):
                    self._slack.groups[id] = members
                case Channel(id=id, name=name):
                    self._slack.add_channel(id, name)
        return before != (self._slack.users, self._slack.groups)

    def _release_all(self) -> None:
        for answer in self._answers.by_line.values():
            answer.set()

    def _is_idle(self, tasks: bool) -> bool:
        if self._bot.process and self._bot.process.returncode is not None:
            raise Stuck(f"the bot exited: {stage.last_line(self._bot.log)}")
        if self._slack.delivery.pending:
            return False
        return not has_work_due(self._store, tasks=tasks, held_turns=self._answers.held)

    async def _until(self, condition: Callable[[], bool]) -> None:
        try:
            await self._slack.until(condition, PATIENCE_SECONDS)
        except AssertionError:
            raise Stuck(f"the bot or a Task was still busy after {PATIENCE_SECONDS} s") from None
