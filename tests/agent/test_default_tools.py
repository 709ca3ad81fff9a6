"""What the agent can do, and cannot, with no config."""

import json
import logging
import re

import pytest

from axonx_bot.ops import logs
from axonx_bot.sandbox.model import Step, call
from tests.agent.helpers import agent_of, job, row, transcript_path, write

JOBS = """list_entries preview_file list_task_ids list_task_statuses status read_task_log get_task_graph
get_task_context list_installed_task_definitions get_task_definition list_machines machine_status submit cancel"""


async def test_the_agent_has_only_our_tools_and_reads_run_at_once(bot):
    reads = [(name, {}) for name in ("list_installed_task_definitions", "list_task_ids", "machine_status")]
    bot.model.on(
        "look", Step(calls=reads), call("get_task_definition", task="demo"), call("submit", task="demo", x=1, y=2)
    )
    root = await bot.ask("look")

    first, last = bot.model.requests[0], bot.model.requests[-1]
    own = {"mcp__axonx_bot__watch_task", "mcp__axonx_bot__post_backtest_report"}
    own |= {"mcp__axonx_bot__post_report", "mcp__axonx_bot__submit_plan", "mcp__axonx_bot__compare_backtests"}
    own |= {"mcp__axonx_bot__query_tables", "mcp__axonx_bot__find_runs", "mcp__axonx_bot__judge_backtest"}
    own |= {"mcp__axonx_bot__find_schedules", "mcp__axonx_bot__submit_study"}
    own |= {"mcp__axonx_bot__save_strategy", "mcp__axonx_bot__use_strategy"}
    assert set(first.tools) == {f"mcp__axonx__{name}" for name in JOBS.split()} | own
    assert "You are AxonX" in first.system
    assert "never upgrade it" in first.system
    assert len(first.system) < 1500
    assert first.size < 18_000
    assert json.loads(last.results[3])["input_schema"]["properties"].keys() >= {"x", "y"}
    assert "output_schema" not in last.results[0] + last.results[3] and "more items" not in last.results[0]
    assert '"is_error": true' not in last.text
    assert "waiting for approval" in last.results[4]
    assert len(bot.cards(root)) == 1

    await bot.ask("trace", thread=root)
    assert len(bot.model.requests) == 4
    shown, turn = bot.slack.thread(root)[-1].content, bot.store.turns.get(1)
    assert re.search(r"tool: get_task_definition, \d+ ms\nproposal: request 1, submit\ntool: submit, \d+ ms", shown)
    assert f"tokens: {sum(request.size // 4 for request in bot.model.requests)} in" in shown
    assert f"${turn.cost_usd:.4f}\nsession_id: {row(bot, root).session_id}" in shown

    await bot.ask("hello", user="UBOB")
    other = bot.model.requests[-1]
    assert (other.body["system"], other.body["tools"]) == (first.body["system"], first.body["tools"])


async def test_the_log_has_the_traces_steps_under_the_turns_id(bot, caplog, monkeypatch):
    caplog.set_level(logging.INFO)
    logged = []
    monkeypatch.setattr(caplog.handler, "emit", lambda record: logged.append((logs.turn_id.get(), record.getMessage())))
    root, _ = await bot.use("list_machines")
    await bot.propose(task="demo", x=1, y=2, thread=root)
    for number, count in ((1, 3), (2, 4)):
        steps = bot.store.turns.get(number).steps
        assert len(steps) == count
        assert [message for turn, message in logged if turn == number and message in steps] == list(steps)


async def test_there_are_no_side_doors(world, workspace, monkeypatch):
    hook = [{"hooks": [{"type": "command", "command": "touch hooked"}]}]
    write(workspace / ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": hook, "SessionStart": hook}}))
    write(workspace / "CLAUDE.md", "a project memo")
    write(workspace / "note.txt", "the note's text")
    secrets = [world.slack.bot_token, world.slack.app_token, world.axonx.token]
    monkeypatch.setenv("SLACK_BOT_TOKEN", secrets[0])
    monkeypatch.setenv("DEPLOY_HEADER", f"Bearer {secrets[2]}")
    await world.start(axonx_config={"environment": {"COPY": "${SLACK_APP_TOKEN}"}})

    root = await world.ask(f"read @note.txt and @{workspace}/note.txt")
    for command in ("/cost", "/clear", "/compact"):
        await world.ask(command, thread=root)
        assert f"\n{command}\n" in world.model.requests[-1].prompt
    _, result = await world.use("Bash", command="touch ran", thread=root)

    assert "No such tool" in result
    assert not world.cards(root)
    assert not re.search("the note's text|a project memo", world.model.requests[-1].text)
    assert {path.name for path in workspace.iterdir()} == {".claude", "CLAUDE.md", "agent", "note.txt"}
    process = agent_of(world, root)
    held = str([process.environ(), process.cmdline()])
    assert world.model.api_key in held
    assert [secret for secret in secrets if secret in held] == []


async def test_no_spelling_of_a_path_reaches_the_bots_own_files(world, axonx, shared, tmp_path):
    await world.start(env=shared)
    root = await world.ask("the first thread's secret")
    path = transcript_path(axonx.workspace, row(world, root).session_id).relative_to(axonx.workspace)
    link = axonx.workspace / tmp_path.name
    link.symlink_to(axonx.workspace / "agent")
    spellings = [f"{path}", f"./{path}".replace("/", "//"), f"x/../{path}", f"{axonx.workspace}/{path}", f" {path}"]
    spellings += [f"{link.name}/{path.relative_to('agent')}", "AGENT/slack-bot.sqlite3"]
    calls = [("preview_file", {"path": spelling}) for spelling in spellings]
    calls += [("list_entries", {"path": folder}) for folder in ("agent", "agent/", link.name, f"{path.parent}")]
    calls += [("submit", {"task": "demo", "x": 1, "y": 2, "input_file": f"{path}"})]
    world.model.on("pry", Step(calls=calls))
    try:
        await world.ask("pry")
    finally:
        link.unlink()
    assert world.model.requests[-1].results == ["That path is the bot's own, and no tool may reach it."] * len(calls)


@pytest.mark.slow
async def test_a_failed_tasks_log_reaches_the_model_without_its_variables(bot):
    run = await job(bot, "submit", task="demo", x=1, y=2, fail=True, task_name="log-for-model")
    with pytest.raises(RuntimeError, match='"state":"failed"'):
        await job(bot, "wait_task", task_id=run["task_id"], run_id=run["run_id"])
    assert "└" in (await job(bot, "read_task_log", task_id=run["task_id"]))["content"]
    _, result = await bot.use("read_task_log", task_id=run["task_id"])
    assert "Traceback" in result
    assert "└" not in result


async def test_the_first_request_is_small_and_says_that_a_target_is_no_person(bot):
    _, result = await bot.use("status", task_id="etl#a#b", target="UALICE")
    assert "local" in result
    first = bot.model.requests[0]
    print(first.size)
    assert first.size < 18_000
    targets = [tool["input_schema"]["properties"].get("target") for tool in first.body["tools"]]
    described = [target["description"] for target in targets if target]
    assert len(described) > 12 and all("never a user ID" in text for text in described)
