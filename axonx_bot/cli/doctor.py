"""`axonx-bot doctor`."""

import asyncio
import logging
import sys
from pathlib import Path

import click

from axonx_bot.cli.options import config_option


@click.command()
@config_option
def doctor(config: Path | None) -> None:
    """Check the settings, Slack, AxonX, the database and the model. It costs one short model turn."""
    from axonx_bot.cli.checkup import Doctor
    from axonx_bot.settings import load_settings

    logging.disable()
    check_up = Doctor(load_settings(config), click.echo)
    asyncio.run(check_up.run())
    sys.exit(1 if check_up.failures else 0)
