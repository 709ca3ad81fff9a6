"""The agent's tools. The list is the same for every thread; a route narrows it when a tool is called."""

from collections.abc import Mapping
from typing import Any

from axonx_bot.agent import AgentConfig, Tool
from axonx_bot.agent.config import WHERE
from axonx_bot.errors import SetupError
from axonx_bot.jobs import Job
from axonx_bot.settings import Settings

# The catalog has no read-only flag, so a Job that is not named here is gated.
READ_ONLY = frozenset(
    {
        *("help", "version", "diagnose", "get_update_status", "list_plugins", "inspect_plugin"),
        *("list_machines", "machine_status", "list_installed_task_definitions", "get_task_definition"),
        *("list_task_ids", "list_task_statuses", "list_task_runs", "status", "wait_task", "stream_task"),
        *("read_task_log", "get_task_context", "get_task_graph", "list_schedules", "list_studio_pages"),
        *("task_sync_index", "list_entries", "preview_file"),
    }
)
NESTED_CHAT = "agent_chat"
ACROSS_MACHINES = ("list_task_ids", "list_task_statuses")

_TARGET = {"type": "string", "description": "A machine from list_machines. Default: local."}
_TASK_ID = {"type": "string"}


def _own(name: str, description: str, required: str, **properties: Any) -> Tool:
    schema = {"type": "object", "properties": properties, "required": [required], "additionalProperties": False}
    return Tool(name, description, schema, is_job=False)


WATCH = _own(
    "watch_task",
    "Follow a running Task that was started elsewhere: the thread gets a live card, and you hear when it ends. "
    "Tasks approved in this thread are followed already.",
    "task_id",
    task_id=_TASK_ID,
    target=_TARGET,
)
REPORT = _own(
    "post_backtest_report",
    "Post the equity chart and the table of figures of a finished backtest in the thread.",
    "task_id",
    task_id=_TASK_ID,
    top_n={"type": "integer"},
    target=_TARGET,
)
ASK_HUMAN = _own(
    "ask_human",
    "Hand the thread to the people who look after this route, with a summary of the problem and what was tried.",
    "summary",
    summary={"type": "string", "minLength": 1, "maxLength": 2000},
)
# A tool of our own reads through a Job, and is there only where that Job is.
NEEDS = {WATCH.name: "status", REPORT.name: "preview_file"}


def tools_for(catalog: Mapping[str, Job], config: AgentConfig, settings: Settings) -> list[Tool]:
    if missing := [name for name in config.job_tools if name not in catalog]:
        raise SetupError(f"{WHERE}.job_tools: the AxonX service has no Job named {missing[0]}")
    tools = [_bridged(catalog[name]) for name in config.job_tools]
    tools += [tool for tool in (WATCH, REPORT) if NEEDS[tool.name] in config.job_tools]
    return [*tools, ASK_HUMAN] if any(route.escalate_to for route in settings.file.routes.values()) else tools


def _bridged(job: Job) -> Tool:
    if job.name == NESTED_CHAT:
        return Tool(job.name, job.description, job.schema)
    description, target = job.description, _TARGET
    if job.name in ACROSS_MACHINES:
        target = {"type": "string", "description": "One machine, or local. Default: all."}
    if job.name not in READ_ONLY:
        description += " This only proposes it: a person approves or rejects it later."
    if job.name == "submit":
        description += " Put the Task's inputs beside `task`. Leave out task_name unless asked for one."
    return Tool(
        job.name, description, {**job.schema, "properties": {**job.schema.get("properties", {}), "target": target}}
    )
