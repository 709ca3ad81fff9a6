import ast
import re
from collections import Counter
from pathlib import Path
from string import Formatter

from axonx_bot.approvals.ledger import TOLD_TO_REQUESTER
from axonx_bot.conversation.controls import Control
from axonx_bot.store.requests import RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.schedules import ScheduleState
from axonx_bot.store.steps import StepState
from axonx_bot.store.turns import Ending
from axonx_bot.wording import PHRASES

PACKAGE = Path(__file__).parents[2] / "axonx_bot"
FILES = [path for path in PACKAGE.rglob("*.py") if "sandbox" not in path.relative_to(PACKAGE).parts]
NODES = [node for path in FILES for node in ast.walk(ast.parse(path.read_text()))]
SUBJECTS = {key.partition(".")[0] for key in PHRASES}
# They look like keys, and are a setting and a module.
NOT_KEYS = {"access.users", "axonx.cli"}


def strings(node):
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]


def constants(module):
    """The values of a module's `NAME = "text"` lines."""
    body = ast.parse((PACKAGE / module).read_text()).body
    return [
        line.value.value
        for line in body
        if isinstance(line, ast.Assign)
        and isinstance(line.value, ast.Constant)
        and isinstance(line.value.value, str)
        and not line.targets[0].id.startswith("_")
    ]


def traced():
    calls = [node for node in NODES if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("trace.add")]
    kinds = [kind for call in calls if not isinstance(call.args[0], ast.JoinedStr) for kind in strings(call.args[0])]
    return [*kinds, *(f"route_{how}" for how in ("pinned", "kept", "failed", "labelled", "default"))]


def titled_tools():
    """A tool need not have a title of its own, but a title needs a tool."""
    from axonx_bot.agent.config import DEFAULT_JOB_TOOLS

    names = {*DEFAULT_JOB_TOOLS, *(path.stem for path in (PACKAGE / "conversation/tools").glob("*.py"))}
    return [name for name in names if f"step.{name}" in PHRASES]


# Each key that the code builds, with every value that its blank can take.
BUILT = {
    "button.{}": constants("slack/output/buttons.py"),
    "card.{}": [*RequestState, *(state for state in StepState if state is not StepState.WAITING)],
    "control.{}": [Control.MUTE, Control.HELP],
    "ended.{}": [state for state in RunState if state.has_ended],
    "form.{}": constants("slack/output/forms.py"),
    "form.{}_button": constants("slack/output/forms.py"),
    "request.{}": TOLD_TO_REQUESTER,
    "schedulenews.{}": ScheduleState,
    "schedulestate.{}": ScheduleState,
    "state.{}": RunState,
    "step.{}": titled_tools(),
    "stepstate.{}": StepState,
    "trace.{}": traced(),
    "turn.{}": [ending for ending in Ending if ending is not Ending.ANSWERED],
    "word.{}": Control,
}


def is_key(text):
    return bool(re.fullmatch(r"[a-z]+\.[a-z_{}]+", text)) and text.partition(".")[0] in SUBJECTS


def test_both_languages_have_each_phrase_with_the_same_blanks():
    for key, (english, chinese) in PHRASES.items():
        blanks = [{name for _, name, _, _ in Formatter().parse(phrase) if name} for phrase in (english, chinese)]
        assert english and chinese and blanks[0] == blanks[1], key


def test_no_phrase_is_given_twice():
    text = "".join(path.read_text() for path in (PACKAGE / "wording").glob("*.yaml"))
    assert Counter(re.findall(r"^([\w.]+):", text, re.MULTILINE)) == Counter(PHRASES.keys())


def test_every_key_that_the_code_builds_is_listed_here():
    formats = [node for node in NODES if isinstance(node, ast.JoinedStr)]
    templates = {"".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values) for node in formats}
    assert set(filter(is_key, templates)) == BUILT.keys()


def test_the_phrases_are_exactly_those_that_the_code_asks_for():
    named = {node.value for node in NODES if isinstance(node, ast.Constant) and is_key(str(node.value))} - NOT_KEYS
    built = {template.format(value) for template, values in BUILT.items() for value in values}
    assert named | built == PHRASES.keys()
