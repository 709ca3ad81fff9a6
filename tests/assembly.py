"""The bot's gate and features with no Slack and no agent around them, for tests that drive them directly."""

from types import SimpleNamespace

import pytest

from axonx_bot.actions import PrivatePaths
from axonx_bot.app import FEATURES, bot_file
from axonx_bot.assembly import Assembly
from axonx_bot.settings import Settings
from axonx_bot.settings.axonx_config import AxonxConfig
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal


def assemble(folder, store, service, *, file=None, directory=None, language="en", redactor=None):
    axonx = AxonxConfig("default", folder, 0, language, 3, "", {}, {}, {})
    settings = Settings(bot_file().model_validate(file or {}), folder, axonx, None, {})
    slack = SimpleNamespace(directory=directory, link=lambda thread, ts: "", poster=None, visibility=None)
    return Assembly(
        FEATURES, settings, store, service, slack, PrivatePaths(folder, []), redactor or Redactor([])
    ).context


async def refusal_of(work):
    """Gives the Refusal that the work raises."""
    with pytest.raises(Refusal) as raised:
        await work
    return raised.value


async def accepted(work):
    try:
        await work
    except Refusal:
        return False
    return True
