import ast
import re
import shutil
import tempfile
from collections import Counter
from functools import reduce
from operator import or_
from pathlib import Path
from string import Formatter

from axonx_bot import app, wording
from axonx_bot.conversation.controls import Control
from axonx_bot.features.results.comparison_sheet import FIGURES
from axonx_bot.features.results.verdicts.verdict import Reason, Word
from axonx_bot.features.schedules import conditions
from axonx_bot.features.schedules.readings import Trouble
from axonx_bot.features.schedules.store import ScheduleState
from axonx_bot.gate.cards import Button
from axonx_bot.gate.decisions import REASON_FORM
from axonx_bot.gate.request_waits import Cause
from axonx_bot.gate.transitions import TOLD_TO_REQUESTER
from axonx_bot.store import Store
from axonx_bot.store.requests import RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import StepState
from axonx_bot.store.turns import Ending
from axonx_bot.wording import PHRASES
from tests.assembly import assemble

PACKAGE = Path(__file__).parents[2] / "axonx_bot"
FILES = [path for path in PACKAGE.rglob("*.py") if "sandbox" not in path.relative_to(PACKAGE).parts]
NODES = [node for path in FILES for node in ast.walk(ast.parse(path.read_text()))]
SUBJECTS = {key.partition(".")[0] for key in PHRASES}
# They look like keys, and are a setting and a module.
NOT_KEYS = {"access.users", "axonx.cli"}


def strings(node):
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]


def all_features():
    with Store.open(Path(folder := tempfile.mkdtemp()) / "bot.sqlite3") as store:
        context = assemble(Path(folder), store, None)
        shutil.rmtree(folder)
        return reduce(or_, (module.setup(context) for module in app.FEATURES))


FEATURES = all_features()
FORMS = [REASON_FORM, *FEATURES.forms, *(kind.edit_form_id for kind in FEATURES.kinds)]


def traced():
    calls = [node for node in NODES if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("trace.add")]
    kinds = [kind for call in calls if not isinstance(call.args[0], ast.JoinedStr) for kind in strings(call.args[0])]
    return [*kinds, *(f"route_{how}" for how in ("pinned", "kept", "failed", "labelled", "default"))]


def titled_tools():
    """A tool need not have a title of its own, but a title needs a tool."""
    from axonx_bot.agent.config import DEFAULT_JOB_TOOLS

    names = {*DEFAULT_JOB_TOOLS, "agent_chat", "ask_human", *(tool.name for tool in FEATURES.tools)}
    return [name for name in names if f"step.{name}" in PHRASES]


# Each key that the code builds, with every value that its blank can take.
BUILT = {
    "figure.{}": FIGURES,
    "because.{}": Reason,
    "button.{}": [*Button, *FEATURES.buttons],
    "card.{}": [*RequestState, *(state for state in StepState if state is not StepState.WAITING)],
    "conditionfigure.{}": conditions.FIGURES,
    "conditionside.{}": ["below", "above"],
    "confirm.{}": [Button.REJECT, "stop", "stop_study", "pause", "resume", "end", "remove_strategy"],
    "control.{}": [Control.MUTE, Control.HELP],
    "ended.{}": [state for state in RunState if state.has_ended],
    "form.{}": FORMS,
    "form.{}_button": FORMS,
    "held.{}": Cause,
    "help.{}": [*FEATURES.verbs, "approvals"],
    "judged.{}": Word,
    "request.{}": TOLD_TO_REQUESTER,
    "schedulenews.{}": ScheduleState,
    "schedulestate.{}": ScheduleState,
    "state.{}": RunState,
    "step.{}": titled_tools(),
    "stepstate.{}": [state for state in StepState if state is not StepState.STANDING],
    "trace.{}": traced(),
    "troublebegan.{}": Trouble,
    "troubleended.{}": Trouble,
    "turn.{}": [ending for ending in Ending if ending is not Ending.ANSWERED],
    "word.{}": Control,
}


def is_key(text):
    return bool(re.fullmatch(r"[a-z]+\.[a-z_{}]+", text)) and text.partition(".")[0] in SUBJECTS


def test_both_languages_have_each_phrase_with_the_same_blanks():
    for key, (english, chinese) in PHRASES.items():
        blanks = [{name for _, name, _, _ in Formatter().parse(phrase) if name} for phrase in (english, chinese)]
        assert english and chinese and blanks[0] == blanks[1], key


def test_a_count_gets_the_singular_or_the_plural_and_never_both():
    said = [wording.Words("en")("board.what_cancel", count=count, user="Al") for count in (1, 2)]
    assert said == ["Cancel 1 Task, asked for by Al.", "Cancel 2 Tasks, asked for by Al."]
    texts = [text for path in PACKAGE.rglob("*.py") for text in strings(ast.parse(path.read_text()))]
    texts += [english for english, _ in PHRASES.values()]
    assert not [text for text in texts if re.search(r"[A-Za-z]\(e?s\)", text)]


def test_no_phrase_is_given_twice():
    text = "".join(path.read_text() for path in wording.FILES)
    assert Counter(re.findall(r"^([\w.]+):", text, re.MULTILINE)) == Counter(PHRASES.keys())


def test_every_key_that_the_code_builds_is_listed_here():
    formats = [node for node in NODES if isinstance(node, ast.JoinedStr)]
    templates = {"".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values) for node in formats}
    assert set(filter(is_key, templates)) == BUILT.keys()


def test_the_phrases_are_exactly_those_that_the_code_asks_for():
    named = {node.value for node in NODES if isinstance(node, ast.Constant) and is_key(str(node.value))} - NOT_KEYS
    built = {template.format(value) for template, values in BUILT.items() for value in values}
    assert named | built == PHRASES.keys()
