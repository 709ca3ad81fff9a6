"""The slash command, which needs no model. Its submit and cancel make the same cards as the agent's."""

import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

from axonx_bot.access import Access
from axonx_bot.approvals import Refusal
from axonx_bot.approvals.schemas import fields, from_text, straighten
from axonx_bot.conversation import Parts
from axonx_bot.jobs import LOCAL, ServiceError, Status
from axonx_bot.slack.api import Api, SlackRefused
from axonx_bot.slack.history import metadata
from axonx_bot.slack.intake.clicks import open_view
from axonx_bot.slack.intake.decoding import unescape
from axonx_bot.slack.intake.interactions import Command, Form
from axonx_bot.slack.output import blocks, forms, listings
from axonx_bot.slack.output.blocks import Block
from axonx_bot.slack.output.home import Home
from axonx_bot.tasks.status import progress_of, state_of

COMMAND = "/axonx"
STATES = ("queued", "running", "succeeded", "failed", "cancelled")
LOG_TAIL_BYTES = 2800
_WORD = re.compile(
    r"""(?P<key> \w+= )?+
    (?: "(?P<double> .*? )" | '(?P<single> .*? )' | (?P<bare> \[.*?\] | \{.*?\} | (?!["']) \S* ) )
    (?!\S)""",
    re.VERBOSE | re.DOTALL,
)

type Answer = list[Block] | Refusal | None


class Commands:
    def __init__(self, parts: Parts, access: Access, api: Api, home: Home) -> None:
        self._parts, self._service, self._words = parts, parts.service, parts.words
        self._access, self._api, self._home = access, api, home

    async def run(self, command: Command) -> Answer:
        if refusal := await self._refusal(command.user, command.channel):
            return refusal
        try:
            verb, *rest = _split(command.text) or ["help"]
        except ValueError:
            return Refusal(self._words("command.open_quote"))
        named = [word.split("=", 1) for word in rest if "=" in word]
        options = dict(named)
        if len(options) < len(named):
            return Refusal(self._words("command.given_twice"))
        machine = options.pop("target", None)
        match verb.lower(), [word for word in rest if "=" not in word], bool(options):
            case "tasks", [] | [_] as state, False:
                return await self._tasks("".join(state).lower())
            case "status" | "logs" | "cancel" as action, [task_id], False:
                return await self._about_task(command, action, task_id.strip("`"), machine)
            case "submit", [], False:
                return await self._choose_task(command)
            case "submit", [task], _:
                return await self._submit(command, task, machine, options)
            case "machines", [], False:
                return listings.machines(await self._service.on_every_machine("machine_status", {}), self._words)
            case "approvals", [], False:
                return await self._home.approvals(command.user, with_own=True)
        usage = blocks.markup(blocks.escape(self._words("command.help")))
        return [usage] if verb.lower() == "help" else [blocks.plain(self._words("command.not_understood")), usage]

    async def task_chosen(self, form: Form) -> Block | Refusal:
        outline = await self._parts.planner.outline("submit", form.values.get("target"), {"task": form.values["task"]})
        if isinstance(outline, Refusal):
            return outline
        about = {"channel": form.about["channel"], "task": form.values["task"], "target": outline.target}
        return forms.submit_form(outline, about, self._words)

    async def form_filled(self, form: Form) -> Refusal | None:
        channel = form.about["channel"]
        outline = await self._refusal(form.user, channel) or await self._parts.planner.outline(
            "submit", form.about["target"], {"task": form.about["task"]}
        )
        if isinstance(outline, Refusal):
            return outline
        return await self._propose(
            form.user, channel, "submit", outline.target, forms.read_arguments(outline, form.values)
        )

    async def _tasks(self, state: str) -> Answer:
        if state and state not in STATES:
            return Refusal(self._words("command.bad_state", states=", ".join(STATES)))
        answers = await self._service.on_every_machine("list_task_statuses", {"state": state} if state else {})
        return listings.tasks(answers, self._words)

    async def _about_task(self, command: Command, action: str, task_id: str, machine: str | None) -> Answer:
        found = await self._find(task_id, machine)
        if isinstance(found, Refusal):
            return found
        target, status = found
        run = {"task_id": task_id, "run_id": status["run_id"]}
        if action == "cancel":
            return await self._propose(command.user, command.channel, "cancel", target, run)
        if action == "status":
            progress = progress_of(status, self._parts.store.now(), self._parts.redactor)
            return listings.run_blocks(task_id, target, state_of(status), progress, self._words)
        tail = await self._service.call("read_task_log", {**run, "limit": LOG_TAIL_BYTES}, target)
        lines = tail["content"].splitlines()[bool(tail["has_more_before"]) :]
        return [blocks.preformatted(self._parts.redactor.output("\n".join(lines)) or self._words("log.empty"))]

    async def _find(self, task_id: str, machine: str | None) -> tuple[str, Status] | Refusal:
        """An ID is unique only on one machine."""
        targets = [await self._service.resolve_target(machine)] if machine else await self._service.targets()
        found, silent = [], []
        for target in targets:
            try:
                if status := await self._service.status(task_id, target):
                    found.append((target, status))
            except ServiceError:
                if len(targets) == 1:
                    raise
                silent.append(target or LOCAL)
        if len(found) > 1:
            return Refusal(self._words("command.ambiguous", machines=", ".join(target or LOCAL for target, _ in found)))
        missing = [self._words("command.no_task"), *(self._words("list.silent", machine=name) for name in silent)]
        return found[0] if found else Refusal(" ".join(missing))

    async def _choose_task(self, command: Command) -> Answer:
        answers = await self._service.on_every_machine("list_installed_task_definitions", {"include_schemas": False})
        if isinstance(answers[""], ServiceError):
            raise answers[""]
        known = {target: answer for target, answer in answers.items() if not isinstance(answer, ServiceError)}
        tasks = sorted({task["name"] for task in chain(*known.values())})
        view = forms.choose_task(
            tasks, [target or LOCAL for target in known], {"channel": command.channel}, self._words
        )
        return await open_view(self._api, command.trigger, view, self._words)

    async def _submit(self, command: Command, task: str, machine: str | None, options: Mapping[str, str]) -> Answer:
        outline = await self._parts.planner.outline("submit", machine, {"task": task})
        if isinstance(outline, Refusal):
            return outline
        inputs = fields(outline.schema)
        typed = {name: from_text(text, inputs.get(name, {})) for name, text in options.items() if name != "task"}
        return await self._propose(command.user, command.channel, "submit", machine, {"task": task, **typed})

    async def _propose(
        self, user: str, channel: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Refusal | None:
        """A command has no thread, so a line in the channel starts one for the card."""
        plan = await self._parts.proposer.plan(channel, None, (user,), job, machine, arguments)
        if isinstance(plan, Refusal):
            return plan
        line = self._words(
            "command.asked", user=blocks.mention(user), job=blocks.code(job), task=blocks.code(plan.task_id)
        )
        try:
            root = await self._api.call(
                "chat.postMessage",
                urgent=True,
                channel=channel,
                text=line,
                metadata=metadata("command"),
                **blocks.NO_UNFURLING,
            )
        except SlackRefused as refusal:
            return Refusal(self._words("command.cannot_post", error=refusal))
        with self._parts.store.write(durable=True):
            thread = self._parts.store.threads.open(root["channel"], root["ts"], user, root["ts"])
            self._parts.proposer.add(thread, None, user, plan)
        return None

    async def _refusal(self, user: str, channel: str) -> Refusal | None:
        refused = await self._access.refusal(user, channel)
        return Refusal(self._words(refused)) if refused else None


def _split(text: str) -> list[str]:
    """Quotes group words only at the start of a word or value, so JSON and an apostrophe keep theirs."""
    words = []
    rest = straighten(unescape(text)).strip()
    while rest:
        if not (word := _WORD.match(rest)):
            raise ValueError(rest)
        words.append(
            (word["key"] or "") + next(part for part in word.group("double", "single", "bare") if part is not None)
        )
        rest = rest[word.end() :].lstrip()
    return words
