"""Slack's client, as far as controls go: finding a button, and filling in a form."""

from collections.abc import Mapping

from .wire import Json, nodes, units


def control(blocks: list[Json], kind: str, name: str) -> Json:
    """The element with this label or action ID, with the ID of its block."""
    for index, block in enumerate(blocks):
        for _, node in nodes(block):
            if node.get("type") == kind and name in (node.get("action_id"), node.get("text", {}).get("text")):
                return {"block_id": block.get("block_id", f"auto{index}"), "action_id": "auto"} | node
    raise KeyError(f"There is no {kind} {name!r}")


def option(select: Json, choice: str) -> Json:
    for _, node in nodes([select.get("options"), select.get("option_groups")]):
        if "value" in node and choice in (node["value"], node["text"]["text"]):
            return node
    raise KeyError(f"There is no option {choice!r}")


def fill(view: Json, answers: Mapping[str, str]) -> Json:
    """A view's `state`. What Slack's client would not let a person send is a ValueError."""
    inputs = {block["block_id"]: block for block in view["blocks"] if block["type"] == "input"}
    if unknown := answers.keys() - inputs.keys():
        raise KeyError(f"The form has no {sorted(unknown)}, only {list(inputs)}")
    values = {}
    for id, block in inputs.items():
        element, answer = block["element"], answers.get(id)
        if element["type"] in ("static_select", "radio_buttons"):
            key = "selected_option"
            value = element.get("initial_option") if answer is None else answer and option(element, answer)
        else:
            key = "value"
            value = element.get("initial_value") if answer is None else answer
            if value and units(value) > element.get("max_length", 3000):
                raise ValueError(f"{id} is too long")
        if not value and not block.get("optional"):
            raise ValueError(f"{id} is required")
        values[id] = {element.get("action_id", "auto"): {"type": element["type"], key: value or None}}
    return {"values": values}
