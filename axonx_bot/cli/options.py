"""What the commands share."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The bot's settings. Default: axonx-bot.yaml in the working directory, if there is one.",
)
