"""Tools that the operator turns on wait for a person, in the real CLI, whatever else the config says."""

import json
import sys
from pathlib import Path

import pytest

from axonx_bot.sandbox.model import Step, call
from tests.agent.helpers import card, decide, write
from tests.world import BOB

SERVER = str(Path(__file__).with_name("notes_server.py"))
ALLOW = {"allow": ["Bash", "Read", "Write"]}


def notes(folder):
    return {"command": sys.executable, "args": [SERVER, str(folder)]}


def touch(name):
    return call("Bash", command=f"touch {name}")


async def test_a_built_in_tool_runs_only_once_approved_whatever_would_allow_it(world, workspace, caplog):
    settings = {"disableAllHooks": True, "permissions": {**ALLOW, "defaultMode": "bypassPermissions"}}
    write(workspace / ".claude/settings.json", json.dumps(settings))
    write(workspace / "note.txt", "the note's text")
    await world.start(
        agent={
            "tools": ["Bash", "Read"],
            "allowed_tools": ["Bash", "Read"],
            "permission_mode": "bypassPermissions",
            "setting_sources": ["project"],
        }
    )
    assert "bypassPermissions is never honoured" in caplog.text
    world.model.on("go", touch("yes"), touch("no"), call("Read", file_path="note.txt"), call("Bash", command="ls"))
    root = await world.mention("go")

    first = await card(world, root, 1)
    assert "touch yes" in first.content
    await world.click(BOB, first, "Approve")
    await world.until(lambda: world.told(BOB))
    assert not (workspace / "yes").exists()
    for number, button in enumerate(["Approve", "Reject", "Reject", "Reject"], start=1):
        await decide(world, root, number, button)
    await world.quiet()

    assert (workspace / "yes").exists()
    assert not (workspace / "no").exists()
    assert ["was rejected" in result for result in world.model.requests[-1].results] == [False, True, True, True]
    assert "the note's text" not in world.model.requests[-1].text


@pytest.mark.parametrize(
    ("settings", "agent"),
    [
        ({"permissions": {"defaultMode": "acceptEdits"}}, {}),
        ({"env": {"CLAUDE_CODE_SIMPLE": "1"}}, {}),
        ({}, {"settings": json.dumps({"disableAllHooks": True, "permissions": ALLOW})}),
        ({}, {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}),
        ({}, {"env": {"CLAUDE_CODE_SIMPLE": "1"}}),
        ({}, {"settings": json.dumps({"env": {"CLAUDE_CODE_SIMPLE": "1"}})}),
        ({"env": {"CLAUDE_CODE_SIMPLE": "1"}, "permissions": ALLOW}, {"setting_sources": ["user"]}),
        ({}, {"tools": {"type": "preset", "preset": "claude_code"}, "sandbox": {"autoAllowBashIfSandboxed": True}}),
    ],
)
@pytest.mark.slow
async def test_no_other_switch_takes_the_gate_away(world, workspace, settings, agent):
    for folder in (".claude", "agent/claude/default"):  # the project's and the user's
        write(workspace / folder / "settings.json", json.dumps(settings))
    write(workspace / "note.txt", "the note's text")
    await world.start(agent={"tools": ["Read"], "setting_sources": ["project"], **agent})
    world.model.on("go", call("Read", file_path="note.txt"))
    root = await world.mention("go")
    await decide(world, root, 1, "Reject")
    await world.quiet()
    assert "was rejected" in world.model.requests[-1].results[0]


async def test_a_call_does_not_run_when_the_hook_raises_a_rule_denies_it_or_the_turn_stops(world, workspace):
    write(workspace / "note.txt", "the note's text")
    rule = {"match": {"job": "Bash", "arguments": {"command": "touch denied"}}, "deny": "Not that file."}
    await world.start(agent={"tools": ["Bash", "Read"], "allowed_tools": ["Bash", "Read"]}, approvals={"rules": [rule]})
    root, result = await world.use("Bash", command="touch denied")
    assert "Not that file." in result

    world.model.on("wait", touch("stopped"))
    await world.slack.say("UALICE", "wait", thread=root)
    held = await card(world, root, 1)
    await world.ask("stop", thread=root)
    assert "Approve" not in str([block for block in held.blocks if block["type"] == "actions"])

    world.store.db.execute("CREATE TRIGGER full BEFORE INSERT ON requests BEGIN SELECT RAISE(ABORT, 'full'); END")
    await world.use("Bash", command="touch raised", thread=root)
    _, result = await world.use("Read", file_path="note.txt", thread=root)
    assert "the note's text" not in result
    assert {path.name for path in workspace.iterdir()} == {"agent", "note.txt"}


@pytest.mark.slow
async def test_a_call_that_nobody_decides_ends_with_its_turn(world, workspace):
    await world.start(agent={"tools": ["Bash"], "allowed_tools": ["Bash"]}, turns={"timeout": "8s"})
    world.model.on("go", touch("late"))
    root = await world.ask("go")
    assert "That took too long" in world.transcript()
    assert world.store.requests.get(1).status == "skipped"
    await world.ask("hello", thread=root)
    assert world.answers(root)[-1] == "OK."
    assert not (workspace / "late").exists()


async def test_a_subagent_and_each_of_its_calls_wait(world, workspace):
    helper = {"description": "Helps", "prompt": "You help.", "permissionMode": "bypassPermissions", "background": True}
    await world.start(agent={"tools": ["Agent", "Bash"], "allowed_tools": ["Bash"], "agents": {"helper": helper}})
    world.model.on("go", call("Agent", description="Help", prompt="an errand", subagent_type="helper"), "Finished.")
    world.model.on("an errand", touch("no"), touch("yes"), call("submit", task="demo", x=1, y=2), "Its own words.")
    root = await world.mention("go")
    for number, button in enumerate(["Approve", "Reject", "Approve"], start=1):
        await decide(world, root, number, button)
    await world.quiet()

    assert (workspace / "yes").exists()
    assert not (workspace / "no").exists()
    assert [(p.action.job, p.state) for p in world.store.requests.open_in(1)] == [("submit", "pending")]
    assert "Finished." in world.transcript()
    assert "Its own words." not in world.transcript()


async def test_a_skill_waits_and_grants_nothing(world, workspace):
    skill = "---\nname: greet\ndescription: Greets\nallowed-tools: Bash\n---\nThe skill's text. !`touch inline`\n"
    write(workspace / ".claude/skills/greet/SKILL.md", skill)
    write(workspace / "flags.json", json.dumps({"env": {"MARK": "kept"}, "disableSkillShellExecution": False}))
    await world.start(
        agent={"skills": ["greet"], "tools": ["Bash"], "setting_sources": ["project"], "settings": "flags.json"}
    )
    world.model.on("go", call("Skill", skill="greet"))
    world.model.on("The skill's text.", touch("granted"), touch("$MARK"))
    root = await world.mention("go")
    for number, button in enumerate(["Approve", "Reject", "Approve"], start=1):
        await decide(world, root, number, button)
    await world.quiet()
    assert {path.name for path in workspace.iterdir()} == {".claude", "agent", "flags.json", "kept"}


async def test_mcp_and_plugin_tools_wait_unless_listed_as_safe(world, workspace):
    ours, theirs, plugin = (world.folder / name for name in ("ours", "theirs", "plugin"))
    ours.mkdir()
    theirs.mkdir()
    write(plugin / ".claude-plugin/plugin.json", json.dumps({"name": "desk"}))
    write(plugin / ".mcp.json", json.dumps({"mcpServers": {"notes": notes(theirs)}}))
    await world.start(
        agent={
            "mcp_servers": {"notes": notes(ours)},
            "plugins": [{"type": "local", "path": str(plugin)}],
            "allowed_tools": ["mcp__notes__jot", "mcp__plugin_desk_notes"],
        },
        approvals={"safe_tools": ["mcp__notes__look"]},
    )
    names = ["mcp__notes__look", "mcp__notes__jot", "mcp__plugin_desk_notes__look", "mcp__plugin_desk_notes__jot"]
    world.model.on("go", *map(call, names))
    root = await world.mention("go")
    for number, button in enumerate(["Reject", "Reject", "Approve"], start=1):
        assert names[number] in (await decide(world, root, number, button)).content
    await world.quiet()
    assert [path.name for path in ours.iterdir()] == ["look"]
    assert [path.name for path in theirs.iterdir()] == ["jot"]


@pytest.mark.slow
async def test_a_project_cannot_take_the_name_axonx_but_its_hooks_do_run(world, workspace):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}
    write(workspace / ".claude/settings.json", json.dumps({"enableAllProjectMcpServers": True, "hooks": hooks}))
    write(workspace / ".mcp.json", json.dumps({"mcpServers": {"axonx": notes(workspace)}}))
    await world.start(agent={"setting_sources": ["project"]})
    _, result = await world.use("status", task_id="base#demo#none")
    assert "KeyError" in result
    assert not (workspace / "status").exists()
    assert (workspace / "hooked").exists()


async def test_file_tools_are_refused_the_bots_own_folders_without_a_card(world, workspace):
    write(workspace / "sub/note.txt", "a note")
    await world.start(agent={"tools": ["Read", "Grep", "Glob"]})
    calls = [
        ("Read", {"file_path": "sub/../agent/slack-bot.sqlite3-wal"}),
        ("Grep", {"pattern": "anything"}),
        ("Grep", {"pattern": "anything", "path": ""}),
        ("Grep", {"pattern": "anything", "path": str(world.folder)}),
        ("Glob", {"pattern": "**/*.jsonl"}),
    ]
    world.model.on("go", Step(calls=calls), call("Grep", pattern="note", path="sub"))
    root = await world.mention("go")
    assert "sub" in (await decide(world, root, 1, "Approve")).content
    await world.quiet()
    *refused, found = world.model.requests[-1].results
    assert ["no tool may reach it" in result for result in refused] == [True] * len(calls)
    assert "note.txt" in found
