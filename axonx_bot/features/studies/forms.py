"""Draws and reads a study's Edit form: a plan's boxes for the inputs, and one box for each of its own keys."""

import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from axonx_bot.actions.schemas import Schema
from axonx_bot.blockkit import blocks, forms
from axonx_bot.blockkit.blocks import Block, plain_text
from axonx_bot.features.plans.forms import DROP, plan_boxes, swept_values, with_boxes
from axonx_bot.features.studies.bounds import ANY
from axonx_bot.features.studies.cards import duration
from axonx_bot.features.studies.requests import study_refusal
from axonx_bot.features.studies.settings import TRIAL, StudySpec, Terms
from axonx_bot.settings.problems import problems
from axonx_bot.store.requests import Request
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.text import literal, shorten
from axonx_bot.wording import Words

_NUMBER = r"(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_RANGE = re.compile(rf"{_NUMBER}\s*(?:\.\.|…|to|到)\s*{_NUMBER}")
_LABELS = {
    "vary": "study.box_vary",
    "goal": "study.box_goal",
    "holdout_from": "study.box_holdout",
    "max_trials": "study.box_trials",
    "max_parallel": "study.box_parallel",
    "deadline": "study.box_deadline",
}


def study_boxes(request: Request, redactor: Redactor, words: Words) -> list[Block]:
    terms = Terms.of(request)
    inputs = plan_boxes(terms.as_plan({}), _schemas(request), redactor, words)
    drawn = [box for box in inputs if box.get("block_id") != DROP][: forms.MAX_BLOCKS - 4 - len(_LABELS)]
    for key, text in _texts(terms).items():
        if not forms.fits_a_box(text):
            drawn.append(blocks.small_plain(words("form.too_long", name=words(_LABELS[key]))))
            continue
        box = forms.box(f":{key}", words(_LABELS[key]), forms.text_input(text, is_multiline=key in ("vary", "goal")))
        drawn.append(box | {"hint": plain_text(words("study.vary_hint"), 2000)} if key == "vary" else box)
    return drawn


def with_edits(request: Request, boxes: Mapping[str, str], words: Words) -> StudySpec | None:
    """Gives None if nothing was changed. A box that was left alone changes nothing, not even a type."""
    terms, schemas = Terms.of(request), _schemas(request)
    own = set(StudySpec.model_fields)
    spec = terms.with_plan(with_boxes(terms.as_plan({}), schemas, boxes, words)).model_dump(mode="json", include=own)
    for key, text in _texts(terms).items():
        if (typed := boxes.get(f":{key}", text)) != text:
            if key == "vary":
                spec[TRIAL][key] = _read_vary(typed, schemas[TRIAL], words)
            else:
                spec[key] = typed.strip()
    try:
        study = StudySpec.model_validate(spec)
    except ValidationError as error:
        lines = (line.removeprefix(f"{TRIAL}.").partition(": ") for line in problems(error))
        raise study_refusal({key: fault for key, _, fault in lines}) from None
    return None if study.model_dump() == terms.model_dump(include=own) else study


def _schemas(request: Request) -> dict[str, Schema]:
    return {step.name: step.action.schema for step in request.steps}


def _texts(terms: Terms) -> dict[str, str]:
    vary = "\n".join(f"{name}: {_written(bound)}" for name, bound in terms.trial.vary.items())
    return {key: str(getattr(terms, key, vary)) for key in _LABELS} | {"deadline": duration(terms.deadline)}


def _written(bound: Any) -> str:
    if isinstance(bound, dict):
        return f"{literal(bound['min'])} .. {literal(bound['max'])}"
    return literal(bound) if isinstance(bound, list) else ANY


def _read_vary(text: str, schema: Schema, words: Words) -> dict[str, Any]:
    vary: dict[str, Any] = {}
    for line in filter(str.strip, text.splitlines()):
        name, *rest = map(str.strip, re.split("[:：]", line, maxsplit=1))
        if not rest:
            raise study_refusal({"vary": words("plan.bad_line", line=literal(shorten(line, 100)))})
        if name in vary:
            raise study_refusal({"vary": words("command.given_twice")})
        if ends := _RANGE.fullmatch(rest[0]):
            vary[name] = {"min": json.loads(ends[1]), "max": json.loads(ends[2])}
        else:
            vary[name] = ANY if rest[0].lower() == ANY else swept_values(name, rest[0], schema)
    return vary
