"""Defines `run` and `doctor`, the commands that run and check the operator's own bot."""

import asyncio
import gc
import logging
import re
import signal
import sys
from pathlib import Path

import click

from axonx_bot.cli.options import config_option


@click.command()
@config_option
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Append what happens to this file, for `replay`. It will hold people's messages.",
)
def run(config: Path | None, record: Path | None) -> None:
    """Run the bot until SIGTERM or Ctrl-C."""
    asyncio.run(_run(config, record))


async def _run(config: Path | None, record: Path | None) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    from axonx_bot.app import Bot, load_settings
    from axonx_bot.ops import logs

    settings = load_settings(config)
    redactor = settings.redactor()
    logs.configure(redactor, as_json=settings.file.log_format == "json")
    gc.freeze()  # or each full collection would stall every thread to walk the libraries' objects
    sys.setswitchinterval(0.001)  # The event loop waits this long for a busy thread after each query and each send.
    await Bot(settings, redactor, stopping, record).run()


def _channel_id(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[CGD][A-Z0-9]+", value := value.strip()):
        raise click.BadParameter("it must be a channel's ID, such as C0123ABCD, from the end of the channel's details")
    return value


@click.command()
@config_option
@click.option(
    "--channel",
    metavar="ID",
    callback=_channel_id,
    help="Also try streams, cards, tables and files in one thread of this channel. It pings nobody, and is removed.",
)
def doctor(config: Path | None, channel: str | None) -> None:
    """Check the settings, Slack, AxonX, the database and the model. It costs one short model turn."""
    from axonx_bot.app import load_settings
    from axonx_bot.doctor.checkup import Doctor

    logging.disable()
    check_up = Doctor(load_settings(config), click.echo)
    asyncio.run(check_up.run(channel))
    sys.exit(1 if check_up.failures else 0)
