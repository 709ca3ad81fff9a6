"""The model. Each message bears a mark such as T3M17 (thread 3, message 17), and each answer repeats its marks."""

import asyncio
import random
import re
import time

from axonx_bot.sandbox.model import Step
from tests.soak.plans import plan_for
from tests.soak.searcher import TOOLS, Searcher, study_for

MARK = re.compile(r"T\d+M\d+")
FILLER = "The signal holds out of sample, and turnover stays within its budget.\n\n"
# A direct message's threads are told of each other's words and files. `Request.text` is JSON, so it has escapes.
_DIRECT_PAST = re.compile(r'note=\\"earlier in this direct message.*?</quoted>')
_ITS_FILES = re.compile(r"<file [^>]*not of this thread[^<]*")


def thread_of(mark):
    return mark.partition("M")[0]


def file_for(mark):
    """Every attachment has the same name, so only its bytes tell it from another."""
    return f"mark,close\n{mark},1\n"


def opening(mark):
    return f"On {mark}."


def closing(mark):
    return f"That answers {mark}."


class Script:
    def __init__(self, seed):
        self.overloads = 0
        """How many of the next requests get a 529."""
        self.mixed_sessions = []
        self.broken_seals = []
        self.searched_at = {}
        """For each study's mark, when a turn of its search last began."""
        self._random, self.searcher = random.Random(seed), Searcher(seed)

    def __call__(self, request):
        text, has_past = _DIRECT_PAST.subn("", request.text)
        threads = sorted(set(map(thread_of, MARK.findall(_ITS_FILES.sub("", text) if has_past else text))))
        if len(threads) > 1:
            self.mixed_sessions.append(f"one request to the model held messages of {threads}")
        if self.overloads:
            self.overloads -= 1
            return Step(error=(529, "Overloaded"))
        if request.is_summary:
            return Step("<summary>Marks were answered.</summary>")
        return self._search(request) if request.is_search else self._answer(request)

    def _search(self, request):
        [mark] = set(re.findall(rf"knob for ({MARK.pattern})", request.prompt))
        whole, tools = request.system + request.text, sorted(name.rpartition("__")[2] for name in request.tools)
        if tools != TOOLS or set(MARK.findall(whole)) != {mark} or f"study {mark}" in whole:
            self.broken_seals.append(f"{mark} had {tools}, and read of {sorted(set(MARK.findall(whole)))}")
        if not request.position:
            self.searched_at[mark] = time.time()
        return self.searcher(request, mark)

    def _answer(self, request):
        new_part = request.prompt.rpartition("</earlier>")[2]
        asked = re.findall(rf"<message[^>]*>\s*(\w+) ({MARK.pattern})", new_part)
        if not asked:
            return Step("Noted.")
        first = " ".join(opening(mark) for _, mark in asked) + "\n\n"
        last = " ".join(closing(mark) for _, mark in asked)
        calls = [call for verb, mark in asked if (call := _call(verb, mark, new_part))]
        if request.position:
            return Step(last)
        if calls:
            return Step(first, calls)
        # An essay fills more than one Slack message.
        body = FILLER * (200 if any(verb == "essay" for verb, _ in asked) else 2)
        return Step([first, body, last], hold=self._pause())

    def _pause(self):
        """Most answers are quick. A few stall for long enough that their process outlives a killed bot."""
        [seconds] = self._random.choices([0, 0.3, 1.5, 12], [50, 30, 19, 1])
        resumed = asyncio.Event()
        asyncio.get_running_loop().call_later(seconds, resumed.set)
        return resumed


def _call(verb, mark, prompt):
    tally = {"task": "tally", "mark": mark, "seconds": random.Random(mark).choice([0, 0, 3, 10])}
    if attached := re.search(rf'<file [^>]*input="([^"]+)"[^>]*>[^<]*{mark}\b', prompt):
        tally["file"] = attached[1]
    return {
        "look": ("list_task_ids", {}),
        "run": ("submit", tally),
        "plan": ("submit_plan", plan_for(mark)),
        "study": ("submit_study", study_for(mark)),
    }.get(verb)
