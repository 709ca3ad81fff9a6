"""Deleted text is gone from every file, and no copy of the bot's state can be read through a tool."""

import sqlite3
from contextlib import closing

import pytest

from axonx_bot.actions import PrivatePaths
from axonx_bot.app import load_settings
from axonx_bot.sandbox.model import call
from tests.agent.helpers import row, write
from tests.conversation.test_controls import files_holding

SESSION = "0a47a07d-efc0-44e8-bfe5-9118ef8f3ee0"


@pytest.mark.parametrize(
    ("path", "is_refused"),
    [
        ("agent.old", True),
        ("Agent_BAK/claude/default/.claude.json", True),
        ("on-another-host/session-store/project", True),
        ("on-another-host/slack-bot.sqlite3-wal", True),
        (f"sessions/project/{SESSION}/transcript.jsonl", True),
        ("kept/june", True),
        ("kept/x/../june/service.log", True),
        ("link/service.log", True),
        ("kept", False),
        ("kept/notes.md", False),
        ("agent_research/old/daily.csv", False),
        ("calls/transcript.jsonl", False),
        ("x/" * 3000 + "\0", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_copy_of_the_bots_folder_is_known_by_its_name_or_by_what_it_holds(workspace, path, is_refused):
    write(workspace / "kept/june/slack-bot.sqlite3", "")
    (workspace / "link").symlink_to(workspace / "kept/june")
    private = PrivatePaths(workspace, [workspace / "agent"])
    assert private.reached_by("list_entries", {"path": path}) == is_refused


@pytest.mark.slow
async def test_forget_reaches_the_clis_logs_and_finishes_after_a_backup_that_was_reading(bot):
    other, _ = await bot.use("status", task_id="a-lapwing")
    root, _ = await bot.use("status", task_id="a-dunlin")
    await bot.until(lambda: any("claude-cli-nodejs" in str(path) for path in files_holding(bot, "dunlin")))
    with closing(sqlite3.connect(load_settings().database)) as backup:
        bot.model.on("knot", "A knot.")
        await bot.ask("a dunlin and a knot", thread=root)
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM turns").fetchall()
        await bot.ask("forget", thread=root)
        await bot.shown(root, "traces stay in its files until that ends")
        assert {path.name.partition(".")[0] for path in files_holding(bot, "dunlin")} == {"slack-bot"}
    await bot.until(lambda: not files_holding(bot, "dunlin"))
    assert any("claude-cli-nodejs" in str(path) for path in files_holding(bot, "lapwing"))
    await bot.ask("forget", thread=other)
    assert "traces stay" not in bot.slack.thread(other)[-1].content


@pytest.mark.slow
async def test_old_text_leaves_the_transcript_of_a_thread_that_is_still_in_use(world):
    await world.start(keep_text_for="10d", agent={"job_tools": ["agent_chat"]})
    world.advance(-11 * 86400)
    world.model.on("whimbrel?", call("agent_chat", message="a nested whimbrel"), "A whimbrel.")
    root, quiet = await world.ask("a whimbrel?"), await world.ask("a godwit")
    world.advance(2 * 86400)
    await world.ask("thanks", thread=quiet)
    world.advance(9 * 86400)
    await world.ask("a sanderling", thread=root)
    young = await world.ask("a turnstone")
    kept = row(world, young).session_id

    await world.restart()
    await world.until(lambda: not files_holding(world, "whimbrel") and not files_holding(world, "godwit"))
    await world.ask("go on", thread=root)
    assert "sanderling" in world.model.requests[-1].text
    assert not files_holding(world, "whimbrel")
    await world.ask("where were we?", thread=quiet)
    assert "a godwit" in world.model.requests[-1].prompt
    assert row(world, young).session_id == kept
