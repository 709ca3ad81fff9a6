"""An undocumented command, setting or metric fails the build, and so does a link to nothing."""

import re
from pathlib import Path
from typing import get_args

import click
import yaml
from pydantic import BaseModel

from axonx_bot.app import bot_file
from axonx_bot.cli import main
from axonx_bot.conversation.controls import Control
from axonx_bot.gate.states import RequestEvent, StepEvent
from axonx_bot.ops import metrics
from axonx_bot.settings.axonx_config import AXONX_VERSION
from axonx_bot.settings.environment import NAMES
from axonx_bot.store.database import OLDEST_SQLITE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("README.md")]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def commands(command, name):
    if not isinstance(command, click.Group):
        return [(name, command)]
    return [found for word, inner in command.commands.items() for found in commands(inner, f"{name} {word}")]


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        inner = next((t for t in (field.annotation, *get_args(field.annotation)) if _is_model(t)), None)
        if inner is None or name == "saved":  # a plan's format has a page of its own
            yield prefix + name
        else:
            yield from keys(inner, prefix + name + {"rules": "[].", "alerts": "[].", "routes": ".NAME."}.get(name, "."))


def _is_model(kind):
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def test_every_command_and_option_is_in_the_table_of_commands():
    rows = page("operations").splitlines()
    for name, command in commands(main, "axonx-bot"):
        row = next(row for row in rows if row.startswith(f"| `{name}"))
        options = [option.opts[0] for option in command.params if isinstance(option, click.Option)]
        assert ("--config" in options) == (name != "axonx-bot demo"), name  # One sentence above the table says so.
        assert not [option for option in options if option not in row and option != "--config"], name


def test_every_setting_and_variable_is_documented():
    assert not [key for key in (*keys(bot_file()), *NAMES) if f"`{key}`" not in page("configuration")]
    assert not [name for name in NAMES if f"{name}=" not in (ROOT / "example.env").read_text()]


def test_the_settings_example_is_valid():
    example = re.search(r"```yaml\n(.*?)```", page("configuration"), re.DOTALL)[1]
    assert bot_file().model_validate(yaml.safe_load(example)).approvals.rules


def test_every_metric_control_word_and_make_target_is_documented():
    assert not [family.name for family in metrics.REGISTRY.collect() if family.name not in page("operations")]
    assert not [word for word in Control if f"`{word.replace('_', ' ')}`" not in MANUAL]
    targets = re.search(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split()
    assert not [target for target in targets if f"make {target}" not in MANUAL]


def test_every_audit_event_of_the_gate_is_documented():
    assert not [event for event in (*RequestEvent, *StepEvent) if f"`{event}`" not in page("approvals")]


def test_every_page_that_the_code_names_exists():
    files = [ROOT / "example.env", *(ROOT / "axonx_bot").rglob("*.py"), *(ROOT / "benchmarks").rglob("*.py")]
    named = {name for file in files for name in re.findall(r"docs/\w+\.md", file.read_text())}
    assert named and not [name for name in named if not (ROOT / name).exists()]


def test_the_examples_of_alerts_plans_and_schedules_are_valid():
    plan, schedule, condition = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page("plans"), re.DOTALL))
    plan["plans"]["saved"]["holding"]["schedule"] = schedule["schedule"] | condition
    alerts = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page("tasks"), re.DOTALL)[1])
    settings = bot_file().model_validate(plan | alerts)
    assert settings.alerts and settings.plans.saved["holding"].schedule.cron


def test_the_manual_names_the_versions_that_the_bot_checks():
    assert f"only version {AXONX_VERSION}." in MANUAL
    assert f"SQLite must be {'.'.join(map(str, OLDEST_SQLITE))} or later" in MANUAL


def test_every_link_to_a_section_finds_its_heading():
    for path in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", path.read_text()):
            headings = re.findall(r"^#+ (.*)", (path.parent / (target or path.name)).read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert anchor in anchors, (path.name, target, anchor)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for path in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text()):
            assert (path.parent / target).exists(), (path.name, target)
    assert not [path.name for path in (ROOT / "docs").glob("*.md") if f"(docs/{path.name})" not in PAGES[0].read_text()]
