"""The study that people ask for, and a model that searches it without any care for its bounds."""

import random
from collections import defaultdict
from itertools import chain

from axonx_bot.sandbox.model import Step, call

MAX_TRIALS, MAX_PARALLEL = 4, 2
FIXED = {"days": 160, "top_ns": [5]}
KNOBS, HOLDING_DAYS = range(1, 13), [1, 2]
HOLDOUT_FROM = "2024-05-01"
TOOLS = ["finish_study", "run_trials"]
MANNERS = ("greedy", "finishes", "greedy", "finishes and asks on", "falls silent")
OUT_OF_BOUNDS = (
    {"knob": 13},
    {"knob": 0},
    {"knob": 2.5},
    {"holding_days": 3},
    {"days": 170},
    {"as_of_date": "20241231"},
    {"as_of_date": None},
    {"task": "tally"},
)


def study_for(mark):
    vary = {"knob": {"min": KNOBS[0], "max": KNOBS[-1]}, "holding_days": HOLDING_DAYS}
    return {
        "title": mark,
        "goal": f"Find the best knob for {mark}.",
        "trial": {"task": "probe", "inputs": {"mark": mark, **FIXED}, "vary": vary},
        "holdout_from": HOLDOUT_FROM,
        "max_trials": MAX_TRIALS,
        "max_parallel": MAX_PARALLEL,
    }


class Searcher:
    """Each turn asks for trials out of bounds, for repeats and for new ones. A greedy one overruns the budget."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._manners = {}
        self._asked = defaultdict(list)
        self.on_finish = lambda: None

    def __call__(self, request, mark):
        manner = self._manners.setdefault(mark, MANNERS[len(self._manners) % len(MANNERS)])
        is_first_turn = "Trials used: 0 " in request.prompt
        if request.position:
            return Step("These are my notes.")
        if is_first_turn or manner == "greedy":
            return Step(calls=self._batches(mark, 2 if is_first_turn else MAX_TRIALS))
        self.on_finish()
        if manner == "falls silent":
            return Step("I have no more ideas.")
        if manner == "finishes":
            return call("finish_study")
        return Step(calls=[("finish_study", {}), ("finish_study", {"trial": 2}), *self._batches(mark, 1)])

    def _batches(self, mark, count):
        chance, asked = self._random, self._asked[mark]
        new = [{"knob": chance.choice(KNOBS), "holding_days": chance.choice(HOLDING_DAYS)} for _ in range(count)]
        asked += new
        wrong = [new[0] | fault for fault in chance.sample(OUT_OF_BOUNDS, 3)]
        repeats = [{name: float(value) for name, value in reversed(one.items())} for one in chance.sample(asked, 1)]
        batches = [chain(wrong, new[:1], new), chain(repeats, asked[:1])]
        return [("run_trials", {"trials": list(batch)}) for batch in batches]
