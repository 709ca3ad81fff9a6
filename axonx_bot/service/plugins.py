"""Checks that a machine has the bot's own Tasks, and that no other plugin has taken their names."""

from collections.abc import Sequence
from importlib.resources import files

import yaml
from pydantic import Field

from axonx_bot.service.answers import Answer
from axonx_bot.service.client import ErrorAnswer, Service, Unreadable

PACKAGE = "axonx-bot"
TASKS: list[str] = list(yaml.safe_load(files("axonx_bot.plugin").joinpath("plugin.yaml").read_text("utf-8"))["tasks"])


class Plugin(Answer):
    distribution: str
    tasks: dict[str, str] = Field(default_factory=dict)


async def plugins_on(service: Service, target: str) -> list[Plugin] | None:
    """Gives None if the machine does not list them. Unlike its Tasks, it can list its plugins during a clash."""
    try:
        return await service.ask(list[Plugin], "list_plugins", {}, target)
    except (ErrorAnswer, Unreadable):
        return None


def clash(plugins: Sequence[Plugin]) -> str:
    """Names a clash and its cure, if there is one."""
    if not (rivals := _rivals(plugins)) or all(plugin.distribution != PACKAGE for plugin in plugins):
        return ""
    return (
        f"{rivals}, and so has {PACKAGE}, so AxonX can run no Task. Rename it in that plugin's plugin.yaml and "
        f"reinstall the plugin, or move {PACKAGE} to a virtual environment of its own and set AXONX_URL"
    )


def clash_here() -> str:
    """AxonX does not start during a clash, neither as a service nor inside the bot."""
    from axonx.plugin_kit import list_installed_plugins

    return clash([Plugin(distribution=plugin.distribution, tasks=plugin.tasks) for plugin in list_installed_plugins()])


def lack(plugins: Sequence[Plugin]) -> str:
    """Names the bot's Tasks that a machine lacks, and the cure."""
    ours = {task for plugin in plugins if plugin.distribution == PACKAGE for task in plugin.tasks}
    if not (missing := [task for task in TASKS if task not in ours]):
        return ""
    cure = f"lacks the bot's {' and '.join(missing)}; install this version of {PACKAGE} beside its AxonX"
    rivals = _rivals(plugins)
    return f"{cure}. {rivals}, so first rename that in its plugin.yaml" if rivals else cure


def _rivals(plugins: Sequence[Plugin]) -> str:
    taken = [
        f"{plugin.distribution} has a Task named {task}"
        for plugin in plugins
        for task in TASKS
        if task in plugin.tasks and plugin.distribution != PACKAGE
    ]
    return f"The plugin {' and '.join(taken)}" if taken else ""
