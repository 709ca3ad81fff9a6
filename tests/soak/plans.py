"""The plan that people ask for, and what its Tasks' own records show of how it ran."""

import random
from collections import Counter

MAX_PARALLEL = 2
SWEPT = ["b", "c", "d"]
SECONDS = 3
STEPS_WITHOUT_APPROVAL = "Steps without approval for their arguments"
STEPS_TWICE = "Steps run twice"
STEPS_EARLY = "Steps started before their source succeeded"
TOO_PARALLEL = "Plans over their max_parallel"


def plan_for(mark):
    """One Task, three that read it, and one after those. In one plan of five the first Task fails."""
    shared = {"task": "part"}
    first = {"mark": mark, "part": "a", "fail": _first_fails(mark)}
    steps = [
        {"name": "first", "inputs": first},
        {"name": "sweep", "inputs": {"mark": mark, "seconds": SECONDS}, "sweep": {"part": SWEPT}, "sources": ["first"]},
        {"name": "last", "inputs": {"mark": mark, "part": "e"}, "after": ["sweep"]},
    ]
    return {"title": mark, "max_parallel": MAX_PARALLEL, "steps": [shared | step for step in steps]}


def _first_fails(mark):
    return random.Random(mark).random() < 0.2


def plan_findings(parts, approved):
    """`parts` has, for each plan's mark, a record of each start and each successful end of one of its Tasks."""
    found = {name: [] for name in (STEPS_WITHOUT_APPROVAL, STEPS_TWICE, STEPS_EARLY, TOO_PARALLEL)}
    for mark, records in parts.items():
        starts = [record for record in records if record["event"] == "start"]
        ended = {record["part"]: record["at"] for record in records if record["event"] == "end"}
        for start in starts:
            part = start["part"]
            shown = (SECONDS if part in SWEPT else 0, part == "a" and _first_fails(mark))
            if mark not in approved or part not in "abcde" or (start["seconds"], start["fail"]) != shown:
                found[STEPS_WITHOUT_APPROVAL].append(f"{mark} {part}")
            needed = {"a": [], "e": SWEPT}.get(part, ["a"])
            if not all(ended.get(one, float("inf")) < start["at"] for one in needed):
                found[STEPS_EARLY].append(f"{mark} {part}")
            if sum(one["at"] <= start["at"] <= ended.get(one["part"], one["at"]) for one in starts) > MAX_PARALLEL:
                found[TOO_PARALLEL].append(mark)
        found[STEPS_TWICE] += [f"{mark} {part}" for part, n in Counter(one["part"] for one in starts).items() if n > 1]
    return found


def board_agrees(card, request, records):
    """Also that no step was lost: each has ended, and one that nothing held back did run."""
    if request.state != "approved":
        return not records and ("Approve" in card.buttons) == (request.state == "pending")
    started = {record["part"] for record in records if record["event"] == "start"}
    ended = {record["part"] for record in records if record["event"] == "end"}
    for step in request.steps:
        part, needed = step.action.arguments["part"], [request.steps[place] for place in step.waits_for]
        is_lost = step.state == "skipped" and all(map(request.has_succeeded, needed))
        is_untrue = (request.has_succeeded(step) and part not in ended) or (step.state == "skipped" and part in started)
        if is_lost or is_untrue or not request.is_over(step):
            return False
    succeeded = sum(map(request.has_succeeded, request.steps))
    return card.content.count("✅ Succeeded · ") == succeeded and "Running" not in card.content
