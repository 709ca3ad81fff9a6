"""Draws and reads a plan's Edit form, where each step's inputs and sweep are lines of `name: value`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from axonx_bot.actions.schemas import Schema, field_of, fields
from axonx_bot.actions.typed_text import from_text, straighten
from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.arguments import whole_entries
from axonx_bot.blockkit.blocks import Block, plain_text
from axonx_bot.features.plans.settings import Plan
from axonx_bot.features.plans.sweep import RESERVED, sweep_box
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import of_fields
from axonx_bot.support.text import literal, literal_start, shorten
from axonx_bot.wording import Words

DROP = ":drop"
MAX_HINT = 2000
_LINE = re.compile(r"^\s*([^:：\s][^:：\n]*)([:：]?)(.*)", re.MULTILINE)


def as_lines(values: Mapping[str, Any]) -> str:
    return "\n".join(f"{name}: {literal(value)}" for name, value in values.items())


def plan_boxes(plan: Plan, schemas: Mapping[str, Schema], redactor: Redactor, words: Words) -> list[Block]:
    boxes = []
    for step in plan.steps:
        label = words("form.inputs_of", name=step.name, task=step.task)
        boxes.append(_box(step.name, label, step.inputs, _input_list(schemas[step.name], redactor, words), words))
        if step.sweep:
            label = words("form.sweep_of", name=step.name, task=step.task)
            boxes.append(_box(sweep_box(step), label, step.sweep, words("form.sweep_hint"), words))
    if len(boxes) > (room := forms.MAX_BLOCKS - 5):
        boxes[room:] = [blocks.small_plain(words("form.too_many", count=len(boxes) - room))]
    if len(plan.steps) > 1:
        menu = forms.menu([step.name for step in plan.steps[: forms.MAX_OPTIONS]])
        boxes.append(forms.box(DROP, words("form.drop"), menu) | {"optional": True})
    return [blocks.small_plain(f"{words('form.edit_note')} {words('form.plan_note')}"), *boxes]


def _box(name: str, label: str, values: Mapping[str, Any], hint: str, words: Words) -> Block:
    if not forms.fits_a_box(text := as_lines(values)):
        return blocks.small_plain(words("form.too_long", name=label))
    box = forms.box(name, label, forms.text_input(text, is_multiline=True))
    return box | {"optional": True, "hint": plain_text(hint, MAX_HINT)}


def _input_list(schema: Schema, redactor: Redactor, words: Words) -> str:
    """Lists the inputs that a step's Task takes, each with its default."""
    entries, required = [], schema.get("required", ())
    for name, field in sorted(fields(schema).items(), key=lambda item: item[0] not in required):
        if name in (*RESERVED, "source_tasks"):
            continue
        if "default" in field:
            entries.append(f"{name}: {shorten(redactor.log(literal_start(field['default'])), 100)}")
        else:
            entries.append(words("form.required", name=name) if name in required else name)
    if not entries:
        return words("form.no_inputs")
    return words("form.input_list", inputs=whole_entries(entries, " · ", MAX_HINT - 100))


def swept_values(name: str, text: str, schema: Schema) -> list[Any]:
    """Reads a JSON list, or values with commas between them."""
    values = from_text(text, {"type": "array", "items": field_of(name, schema, schema)}, schema)
    return values if isinstance(values, list) else [values]


def with_boxes(plan: Plan, schemas: Mapping[str, Schema], boxes: Mapping[str, str], words: Words) -> Plan:
    """A box that was left alone changes nothing, not even a type."""
    steps, faults, dropped = [], {}, boxes.get(DROP)
    for step in plan.steps:
        if dropped in (*step.sources, *step.after):
            faults[DROP] = words("plan.needed_by", name=step.name)
        changes = {}
        for key, box, read in (("inputs", step.name, _value), ("sweep", sweep_box(step), swept_values)):
            if box in boxes and boxes[box] != as_lines(getattr(step, key)):
                lines = _LINE.findall(boxes[box])
                changes[key] = {
                    name.strip(): read(name.strip(), text.strip(), schemas[step.name]) for name, _, text in lines
                }
                if bad := [name for name, colon, _ in lines if not colon]:
                    faults[box] = words("plan.bad_line", line=literal(shorten(bad[0], 100)))
                elif len(changes[key]) < len(lines):
                    faults[box] = words("command.given_twice")
        if step.name != dropped:
            steps.append(step.model_copy(update=changes))
    if faults:
        raise of_fields(faults)
    return plan.model_copy(update={"steps": tuple(steps)})


def _value(name: str, text: str, schema: Schema) -> Any:
    """Text may be typed with its quotes, as the box shows it, or without them."""
    field = field_of(name, schema, schema)
    for spelling in (text, straighten(text)):
        with suppress(ValueError, RecursionError):
            value = json.loads(spelling)
            if value is None or (isinstance(value, str) and field.get("type") != "array"):
                return value
    return from_text(text, field, schema)
