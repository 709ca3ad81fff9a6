"""The slash command, which needs no model. Its submit and cancel make the same cards as the agent's."""

import asyncio
import math
from collections.abc import Mapping
from typing import Any

from axonx_bot.access import Access
from axonx_bot.approvals import Refusal
from axonx_bot.approvals.schemas import fields, from_text
from axonx_bot.conversation import Parts
from axonx_bot.conversation.controls import Control, control_in
from axonx_bot.jobs import LOCAL, ServiceError, Status
from axonx_bot.jobs.client import LOOK_SECONDS
from axonx_bot.slack.api import Api, SlackRefused
from axonx_bot.slack.history import metadata
from axonx_bot.slack.intake.clicks import open_view
from axonx_bot.slack.intake.command_text import BadCommand, parse
from axonx_bot.slack.intake.decoding import unescape
from axonx_bot.slack.intake.interactions import Command, Form
from axonx_bot.slack.output import blocks, forms, listings
from axonx_bot.slack.output.blocks import Block
from axonx_bot.slack.output.home import Home
from axonx_bot.tasks.status import progress_of, state_of

COMMAND = "/axonx"
STATES = ("queued", "running", "succeeded", "failed", "cancelled")
LOG_LINES = 30
MENU_SECONDS = 1.5  # for another machine to list its Tasks: a form must open within three seconds of the command

type Answer = list[Block] | Refusal | None


class Commands:
    def __init__(self, parts: Parts, access: Access, api: Api, home: Home) -> None:
        self._parts, self._service, self._words = parts, parts.service, parts.words
        self._access, self._api, self._home = access, api, home

    async def run(self, command: Command) -> Answer:
        if refusal := await self._refusal(command.user, command.channel):
            return refusal
        try:
            text = parse(unescape(command.text))
        except BadCommand as error:
            return Refusal(self._words(str(error)))
        verb, *rest = text.words or ["help"]
        machine = text.options.pop("target", None)
        match verb.lower(), rest, bool(text.options):
            case "tasks", [] | [_], False:
                return await self._tasks("".join(rest).lower(), machine)
            case "status" | "logs" | "cancel" as action, [task_id], False:
                return await self._about_task(command, action, task_id, machine)
            case "submit", [], False:
                return await self._choose_task(command, machine)
            case "submit", [task], _:
                return await self._submit(command, task, machine, text.options)
            case "machines", [], False:
                return listings.machines(await self._ask("machine_status", {}, machine), self._words)
            case "approvals", [], False:
                return await self._home.approvals(command.user, with_own=True)
        usage = blocks.markup(blocks.escape(self._words("command.help")))
        is_asked_for = control_in(verb) is Control.HELP
        return [usage] if is_asked_for else [blocks.plain(self._words("command.not_understood")), usage]

    async def task_chosen(self, form: Form) -> Block | Refusal:
        outline = await self._parts.planner.outline("submit", form.values.get("target"), {"task": form.values["task"]})
        if isinstance(outline, Refusal):
            return outline
        about = {"channel": form.about["channel"], "task": form.values["task"], "target": outline.target}
        return forms.submit_form(outline, about, self._parts.redactor, self._words)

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

    async def _tasks(self, state: str, machine: str | None) -> Answer:
        if state and state not in STATES:
            return Refusal(self._words("command.bad_state", states=", ".join(STATES)))
        answers = await self._ask("list_task_statuses", {"state": state} if state else {}, machine)
        return listings.tasks(answers, self._words)

    async def _ask(self, job: str, arguments: Mapping[str, Any], machine: str | None) -> dict[str, Any]:
        """The answers by target: of the one machine that was named, or of all."""
        if not machine:
            return await self._service.on_every_machine(job, arguments)
        target = await self._service.resolve_target(machine)
        return {target: await self._service.call(job, arguments, target)}

    async def _about_task(self, command: Command, action: str, task_id: str, machine: str | None) -> Answer:
        found = await self._find(task_id, machine)
        if isinstance(found, Refusal):
            return found
        target, status = found
        if action == "cancel":
            run = {"task_id": task_id, "run_id": status["run_id"]}
            return await self._propose(command.user, command.channel, "cancel", target, run)
        if action == "status":
            progress = progress_of(status, self._parts.store.now(), self._parts.redactor)
            return listings.run_blocks(task_id, target, state_of(status), progress, self._words)
        tail = await self._parts.results.log(target, task_id, status["run_id"]).tail(LOG_LINES, with_bookkeeping=True)
        return [blocks.preformatted(piece) for piece in blocks.pieces(tail or self._words("log.empty"))]

    async def _find(self, task_id: str, machine: str | None) -> tuple[str, Status] | Refusal:
        """An ID is unique only on one machine."""
        targets = [await self._service.resolve_target(machine)] if machine else await self._service.targets()
        found: dict[str, Status] = {}
        silent: list[str] = []

        async def look(target: str) -> None:
            try:
                if status := await self._service.status(task_id, target):
                    found[target] = status
            except ServiceError:
                if len(targets) == 1:
                    raise
                silent.append(self._words("list.silent", machine=target or LOCAL))

        await asyncio.gather(*map(look, targets))
        if len(found) > 1:
            names = ", ".join(target or LOCAL for target in targets if target in found)
            return Refusal(self._words("command.ambiguous", machines=names))
        return found.popitem() if found else Refusal(" ".join([self._words("command.no_task"), *silent]))

    async def _choose_task(self, command: Command, machine: str | None) -> Answer:
        """The menu has the Tasks of the chosen machine, and of each other one that answers in time."""
        chosen = await self._service.resolve_target(machine)
        others = [target for target in await self._service.targets(math.inf) if target != chosen]

        async def names(target: str, timeout: float = LOOK_SECONDS) -> set[str]:
            query = {"include_schemas": False}
            found = await self._service.call("list_installed_task_definitions", query, target, timeout)
            return {task["name"] for task in found}

        async def names_in_time(target: str) -> set[str]:
            try:
                return await names(target, MENU_SECONDS)
            except ServiceError:
                return set()

        tasks = set[str]().union(*await asyncio.gather(names(chosen), *map(names_in_time, others)))
        machines = [target or LOCAL for target in (chosen, *others)]
        view = forms.choose_task(sorted(tasks), machines, {"channel": command.channel}, self._words)
        return await open_view(self._api, command.trigger, view, self._words)

    async def _submit(self, command: Command, task: str, machine: str | None, options: Mapping[str, str]) -> Answer:
        if "task" in options:
            return Refusal(self._words("command.given_twice"))
        outline = await self._parts.planner.outline("submit", machine, {"task": task})
        if isinstance(outline, Refusal):
            return outline
        inputs = fields(outline.schema)
        typed = {name: from_text(text, inputs.get(name, {})) for name, text in options.items()}
        return await self._propose(command.user, command.channel, "submit", machine, {"task": task, **typed})

    async def _propose(
        self, user: str, channel: str, job: str, machine: object, arguments: Mapping[str, Any]
    ) -> Refusal | None:
        """A command has no thread, so a line in the channel starts one for the card."""
        plan = await self._parts.proposer.plan(channel, None, (user,), job, machine, arguments)
        if isinstance(plan, Refusal):
            return plan
        if twin := self._parts.proposer.pending_twin(channel, user, plan):
            return Refusal(self._words("click.already_pending", number=twin.id))
        task = plan.arguments.get("task", plan.task_id)  # not a submit's ID, which an edit can change
        line = self._words("command.asked", user=blocks.mention(user), job=blocks.code(job), task=blocks.code(task))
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
