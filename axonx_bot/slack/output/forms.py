"""Modals: a Task's inputs as a form made from its schema, a rejection's reason, and every argument in full."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from axonx_bot.actions import Action
from axonx_bot.actions.schemas import Schema, as_text, box_text, fields
from axonx_bot.execution.plans.plan_text import DROP, as_lines, sweep_box
from axonx_bot.settings.plan_format import Plan
from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.arguments import default_lines, whole_arguments
from axonx_bot.slack.output.blocks import Block, plain_text
from axonx_bot.slack.output.board import every_argument
from axonx_bot.store.requests import Request
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import literal
from axonx_bot.wording import Words

EDIT = "edit"
REASON = "reason"
CHOOSE_TASK = "choose_task"
SUBMIT = "submit"
CORRECT = "correct"
EDIT_PLAN = "edit_plan"
MAX_BLOCKS = 100
MAX_OPTIONS = 100
MAX_INPUT = 3000
_FAULT = ":fault"


def edit_form(action: Action, about: Mapping[str, Any], redactor: Redactor, words: Words) -> Block:
    return _modal(EDIT, about, [blocks.small_plain(words("form.edit_note")), *_inputs(action, redactor, words)], words)


def plan_form(plan: Plan, about: Mapping[str, Any], words: Words) -> Block:
    inputs = []
    for step in plan.steps:
        boxes = [(step.name, "form.inputs_of", step.inputs)] + [(sweep_box(step), "form.sweep_of", step.sweep)] * bool(
            step.sweep
        )
        for box, key, values in boxes:
            label, text = words(key, name=step.name, task=step.task), as_lines(values)
            if blocks.clip(text, MAX_INPUT) != text:
                inputs.append(blocks.small_plain(words("form.too_long", name=label)))
            else:
                inputs.append(_input(box, label, _control({"type": "object"}, text)) | {"optional": True})
    if len(inputs) > (room := MAX_BLOCKS - 4):
        inputs[room:] = [blocks.small_plain(words("form.too_many", count=len(inputs) - room))]
    if len(plan.steps) > 1:
        menu = _menu([step.name for step in plan.steps[:MAX_OPTIONS]])
        inputs.append(_input(DROP, words("form.drop"), menu) | {"optional": True})
    note = blocks.small_plain(f"{words('form.edit_note')} {words('form.plan_note')}")
    return _modal(EDIT_PLAN, about, [note, *inputs], words)


def submit_form(action: Action, about: Mapping[str, Any], redactor: Redactor, words: Words) -> Block:
    heading = blocks.markup(blocks.code(action.arguments["task"]))
    return _modal(SUBMIT, about, [heading, *_inputs(action, redactor, words)], words)


def correction_form(request: Request, about: Mapping[str, Any], redactor: Redactor, words: Words) -> Block:
    form = _modal(CORRECT, about, _inputs(request.action.without_chosen_name(), redactor, words), words)
    return with_fault(form, request.steps[0].error)


def as_typed(view: Block, values: Mapping[str, str]) -> Block:
    """A form that Slack has sent back, ready to be shown again with these values in its boxes."""
    drawn = []
    for block in view["blocks"]:
        if (text := values.get(block.get("block_id", ""))) is not None:
            element = {key: value for key, value in block["element"].items() if not key.startswith("initial_")}
            chosen = [option for option in element.get("options", ()) if option["value"] == text]
            initial = {"initial_option": chosen[0]} if chosen else {"initial_value": text}
            block = block | {"element": element | initial if text else element}
        drawn.append(block)
    return {key: view[key] for key in ("type", "callback_id", "private_metadata", "title", "submit")} | {
        "blocks": drawn
    }


def with_fault(form: Block, fault: str) -> Block:
    """For a fault of the form as a whole, which no box should be blamed for."""
    rest = [block for block in form["blocks"] if block.get("block_id") != _FAULT]
    return form | {"blocks": [blocks.plain(f"⚠️ {fault}") | {"block_id": _FAULT}, *rest]}


def reason_form(about: Mapping[str, Any], words: Words) -> Block:
    box = {"type": "plain_text_input", "multiline": True, "max_length": 1000}
    return _modal(REASON, about, [_input("reason", words("form.reason_label"), box)], words)


def choose_task(tasks: Sequence[str], machines: Sequence[str], about: Mapping[str, Any], words: Words) -> Block:
    task = _menu(tasks) if len(tasks) <= MAX_OPTIONS else {"type": "plain_text_input"}
    inputs = [_input("task", words("form.task_label"), task)]
    if len(machines) > 1:
        inputs.append(_input("target", words("form.machine_label"), _menu(machines[:MAX_OPTIONS], machines[0])))
    return _modal(CHOOSE_TASK, about, inputs, words)


def details(request: Request, redactor: Redactor, words: Words) -> Block:
    if request.plan:
        drawn = every_argument(request, request.plan, redactor, words)
    else:
        drawn = whole_arguments(request.action.arguments)
        if defaults := "\n".join(default_lines(request.action, redactor)):
            heading = blocks.small_plain(words("card.defaults", defaults=""))
            drawn += [heading, *map(blocks.preformatted, blocks.pieces(defaults))]
    title = plain_text(words("form.details", number=request.id, revision=request.revision), 24)
    return {"type": "modal", "title": title, "blocks": drawn[:MAX_BLOCKS]}


def _inputs(action: Action, redactor: Redactor, words: Words) -> list[Block]:
    required, inputs = action.schema.get("required", ()), []
    known = fields(action.schema)
    for name in sorted(known, key=lambda name: (name not in required, name not in action.arguments)):
        field = known[name]
        text = box_text(action.arguments.get(name))
        if blocks.clip(text, MAX_INPUT) != text:
            inputs.append(blocks.small_plain(words("form.too_long", name=name)))
            continue
        block = _input(name, name, _control(field, text)) | {"optional": name not in required}
        if hint := _hint(field, words):
            block["hint"] = plain_text(redactor.log(hint), 2000)
        inputs.append(block)
    return inputs[: MAX_BLOCKS - 2]  # beside a heading and a fault


def _control(field: Schema, text: str) -> Block:
    values = (True, False) if field.get("type") == "boolean" else field.get("enum", ())
    choices = [as_text(value) for value in values]
    fits_a_menu = 0 < len(choices) <= MAX_OPTIONS and all(0 < len(choice) <= 75 for choice in choices)
    if fits_a_menu and text in ("", *choices):
        return _menu(choices, text)
    box = {"type": "plain_text_input", "multiline": field.get("type") == "object" or "\n" in text}
    return box | {"initial_value": text} if text else box


def _hint(field: Schema, words: Words) -> str:
    hints = [field.get("description", "").rstrip(".。"), field.get("type")]
    if field.get("default") not in (None, ""):
        hints.append(words("form.default", value=literal(field["default"])))
    return " · ".join(str(hint) for hint in hints if hint)


def _input(name: str, label: str, element: Block) -> Block:
    return {
        "type": "input",
        "block_id": name,
        "label": plain_text(label, 2000),
        "element": {"action_id": "value", **element},
    }


def _menu(choices: Sequence[str], chosen: str = "") -> Block:
    options = {choice: {"text": plain_text(choice, 75), "value": choice} for choice in choices}
    initial = {"initial_option": options[chosen]} if chosen in options else {}
    return {"type": "static_select", "options": list(options.values()), **initial}


def _modal(kind: str, about: Mapping[str, Any], drawn: list[Block], words: Words) -> Block:
    return {
        "type": "modal",
        "callback_id": kind,
        "private_metadata": json.dumps(about),
        "title": plain_text(words(f"form.{kind}"), 24),
        "submit": plain_text(words(f"form.{kind}_button"), 24),
        "blocks": drawn,
    }
