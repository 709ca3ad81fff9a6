"""Finds and builds the tools. The list is the same for every thread; a route narrows it when a tool is called."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from importlib import import_module

from axonx_bot.agent import ToolSpec
from axonx_bot.agent.config import WHERE
from axonx_bot.conversation import tools
from axonx_bot.conversation.tools.tool import Tool
from axonx_bot.service import Job
from axonx_bot.settings import Settings
from axonx_bot.support.errors import SetupError


def offered(
    catalog: Mapping[str, Job], job_tools: Sequence[str], settings: Settings
) -> list[tuple[type[Tool], ToolSpec]]:
    if missing := [name for name in job_tools if name not in catalog]:
        raise SetupError(f"{WHERE}.job_tools: the AxonX service has no Job named {missing[0]}")
    jobs = {name: catalog[name] for name in job_tools}
    return [(kind, spec) for kind in _kinds() for spec in kind.specs(jobs, settings)]


def build(kind: type[Tool], spec: ToolSpec, available: Sequence[object]) -> Tool:
    by_type: dict[object, object] = {type(one): one for one in available}
    return kind(spec, *(by_type[field.type] for field in fields(kind)[1:]))


def _kinds() -> Iterator[type[Tool]]:
    for file in pkgutil.iter_modules(tools.__path__):
        module = import_module(f"{tools.__name__}.{file.name}")
        for _, kind in inspect.getmembers(module, inspect.isclass):
            if issubclass(kind, Tool) and kind.__module__ == module.__name__ and not inspect.isabstract(kind):
                yield kind
