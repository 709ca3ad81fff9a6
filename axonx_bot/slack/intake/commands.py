"""Reads the slash command and its forms, calls the use case, and has the answer drawn. None needs the model."""

from axonx_bot.actions import Cancel
from axonx_bot.approvals import Access
from axonx_bot.approvals.commanded import CommandRequests
from axonx_bot.conversation.controls import Control, control_in
from axonx_bot.execution.plans import SavedPlans
from axonx_bot.runs import TaskQueries
from axonx_bot.runs.queries import Found
from axonx_bot.runs.report_commands import ReportCommands
from axonx_bot.slack.intake.acknowledging import Command, Form, Outcome
from axonx_bot.slack.intake.command_text import BadCommand, parse
from axonx_bot.slack.intake.decoding import unescape
from axonx_bot.slack.output import blocks, forms, listings
from axonx_bot.slack.output.blocks import Block
from axonx_bot.slack.output.home import Home
from axonx_bot.slack.output.schedule_cards import axonx_schedule_blocks
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

COMMAND = "/axonx"


class Commands:
    def __init__(
        self,
        access: Access,
        queries: TaskQueries,
        requests: CommandRequests,
        reports: ReportCommands,
        saved: SavedPlans,
        home: Home,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._access, self._queries, self._requests, self._reports = access, queries, requests, reports
        self._saved = saved
        self._home, self._redactor, self._words = home, redactor, words

    async def run(self, command: Command) -> Outcome:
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
                answers = await self._queries.tasks("".join(rest).lower(), machine)
                if isinstance(answers, Refusal):
                    return answers
                return listings.tasks(answers, await self._queries.inputs(listings.shown_tasks(answers)), self._words)
            case "status" | "logs" | "cancel" as about, [task_id], False:
                found = await self._queries.find(task_id, machine)
                return found if isinstance(found, Refusal) else await self._about_task(command, about, found)
            case "submit", [], False:
                tasks, machines = await self._queries.choices(machine)
                return forms.choose_task(tasks, machines, {"channel": command.channel}, self._words)
            case "submit", [_], _ if "task" in text.options:
                return Refusal(self._words("command.given_twice"))
            case "submit", [task], _:
                return await self._requests.submit_typed(command.user, command.channel, task, machine, text.options)
            case "report" | "compare" as about, [_, *_], _:
                return await self._reports.run(command.user, command.channel, about, rest, machine, text.options)
            case "run", [] | [_], _:
                return await self._saved.run(command.user, command.channel, "".join(rest), machine, text.options)
            case "machines", [], False:
                return listings.machines(await self._queries.machines(machine), self._words)
            case "approvals", [], False:
                return await self._home.approvals(command.user)
            case "schedules", [], False:
                ours = await self._home.schedules(command.user, command.channel)
                return [*ours, *axonx_schedule_blocks(await self._queries.schedules(), self._words)]
        usage = blocks.markup(blocks.escape(self._words("command.help")))
        is_asked_for = control_in(verb) is Control.HELP
        why = self._words("command.stray_word" if "=" in command.text and rest[1:] else "command.not_understood")
        return [usage] if is_asked_for else [blocks.plain(why), usage]

    async def task_chosen(self, form: Form) -> Block | Refusal:
        draft = await self._requests.blank_submit(form.values["task"], form.values.get("target"))
        if isinstance(draft, Refusal):
            return draft
        about = {"channel": form.about["channel"], "task": form.values["task"], "target": draft.target}
        return forms.submit_form(draft, about, self._redactor, self._words)

    async def form_filled(self, form: Form) -> Refusal | None:
        channel, task, target = (form.about[key] for key in ("channel", "task", "target"))
        refusal = await self._refusal(form.user, channel)
        return refusal or await self._requests.submit_form(form.user, channel, task, target, form.values)

    async def _about_task(self, command: Command, about: str, found: Found) -> Outcome:
        if about == "status":
            return listings.run_blocks(found.status.task_id, found.target, found.state, found.progress, self._words)
        if about == "logs":
            return [blocks.preformatted(piece) for piece in blocks.pieces(await self._queries.log_tail(found))]
        run = {"task_id": found.status.task_id, "run_id": found.status.run_id}
        return await self._requests.propose(command.user, command.channel, Cancel.job, found.target, run)

    async def _refusal(self, user: str, channel: str) -> Refusal | None:
        refused = await self._access.refusal(user, channel)
        return Refusal(self._words(refused)) if refused else None
