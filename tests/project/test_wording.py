import re
from pathlib import Path
from string import Formatter

from axonx_bot.store.proposals import State
from axonx_bot.store.runs import RunState
from axonx_bot.store.turns import Ending
from axonx_bot.wording import PHRASES

SOURCE = "\n".join(path.read_text() for path in (Path(__file__).parents[2] / "axonx_bot").rglob("*.py"))


def test_both_languages_have_each_phrase_with_the_same_blanks():
    for key, (english, chinese) in PHRASES.items():
        blanks = [{name for _, name, _, _ in Formatter().parse(phrase) if name} for phrase in (english, chinese)]
        assert english and chinese and blanks[0] == blanks[1], key


def test_every_phrase_that_the_code_names_exists():
    named = set(re.findall(r'(?:words|english|FileSkipped|_no)\(\s*"(\w+\.\w+)"', SOURCE))
    named |= {f"card.{state}" for state in State} | {f"state.{state}" for state in RunState}
    named |= {f"ended.{state}" for state in RunState if state.has_ended}
    named |= {f"turn.{ending}" for ending in Ending if ending is not Ending.ANSWERED}
    assert len(named) > 100 and not named - PHRASES.keys()


def test_no_phrase_is_left_unused():
    built = set(re.findall(r"""f["'](\w+)\.\{""", SOURCE))
    assert not [key for key in PHRASES if key not in SOURCE and key.partition(".")[0] not in built]
