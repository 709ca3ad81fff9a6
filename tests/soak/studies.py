"""Counts what went wrong in studies, from their Tasks' own records, the model's requests and what Slack shows."""

import math
from collections import Counter

from tests.soak.searcher import FIXED, HOLDING_DAYS, HOLDOUT_FROM, KNOBS, MAX_PARALLEL, MAX_TRIALS

OVER_BUDGET = "Trials over budget"
OUT_OF_BOUNDS = "Trials out of bounds"
TRIALS_TWICE = "Trials run twice"
OPENED_TWICE = "Holdouts opened twice"
OPENED_EARLY = "Holdouts opened early"
SEAL_BROKEN = "Searches that were given more than they may see"
NO_ENDING = "Studies without exactly one ending"
ENDINGS = ("has ended", "was stopped")


def sees_holdout(inputs):
    return (inputs.get("as_of_date") or "9").replace("-", "") >= HOLDOUT_FROM.replace("-", "")


def study_findings(probes, approved, searched_at, endings):
    """Each argument but `approved` is by a study's mark.

    `searched_at` is when the search last went on, by a new turn or by the submit of a trial. `endings` has the last
    messages of each study that Slack shows as approved.
    """
    found = {name: [] for name in (OVER_BUDGET, OUT_OF_BOUNDS, TRIALS_TWICE, OPENED_TWICE, OPENED_EARLY)}
    for mark, records in probes.items():
        starts = [record for record in records if record["event"] == "start"]
        trials, openings = [one for one in starts if not sees_holdout(one)], list(filter(sees_holdout, starts))
        ended = {record["task_name"]: record["at"] for record in records if record["event"] == "end"}
        if len(trials) > MAX_TRIALS * (mark in approved):
            found[OVER_BUDGET].append(f"{mark} ran {len(trials)} trials")
        if (at_once := _most_at_once(trials, ended)) > MAX_PARALLEL:
            found[OVER_BUDGET].append(f"{mark} ran {at_once} trials at once")
        found[OUT_OF_BOUNDS] += [f"{mark} {_choice(one)}" for one in starts if not _is_within_bounds(one)]
        found[TRIALS_TWICE] += [f"{mark} {one}" for one, times in Counter(map(_choice, trials)).items() if times > 1]
        if len(openings) > 1:
            found[OPENED_TWICE].append(f"{mark}: {[one['task_name'] for one in openings]}")
        for opening in openings:
            tried = [one for one in trials if ended.get(one["task_name"], math.inf) < opening["at"]]
            if searched_at.get(mark, 0) > opening["at"]:
                found[OPENED_EARLY].append(f"the search of {mark} went on afterwards")
            if _choice(opening) not in map(_choice, tried):
                found[OPENED_EARLY].append(f"{mark} opened it for {_choice(opening)}, which no trial had scored")
            if any("was stopped" in ending for ending in endings.get(mark, ())):
                found[OPENED_EARLY].append(f"{mark} opened it although it was stopped")
    return found | {NO_ENDING: [f"{mark} has {len(said)}" for mark, said in endings.items() if len(said) != 1]}


def board_agrees(card, request, records):
    """An approved study has ended by now, so its board offers neither Approve nor Stop."""
    if request.state != "approved":
        return not records and ("Approve" in card.buttons) == (request.state == "pending")
    return not {"Approve", "Stop"} & set(card.buttons)


def _choice(record):
    return record["knob"], record["holding_days"]


def _is_within_bounds(record):
    is_fixed = all(record[name] == value for name, value in FIXED.items())
    return is_fixed and record["knob"] in KNOBS and record["holding_days"] in HOLDING_DAYS


def _most_at_once(trials, ended):
    spans = [(one["at"], ended.get(one["task_name"], one["at"])) for one in trials]
    return max((sum(start <= at <= end for start, end in spans) for at, _ in spans), default=0)
