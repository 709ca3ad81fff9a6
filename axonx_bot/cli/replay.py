"""`axonx-bot replay`."""

from pathlib import Path

import click

from axonx_bot.support.errors import SetupError


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--config",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Use this axonx-bot.yaml in place of the settings in the recording.",
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="An AxonX plugin's source folder, for the scratch AxonX. May be repeated.",
)
def replay(file: Path, config: Path | None, plugins: tuple[Path, ...]) -> None:
    """Play a recording through the whole bot in a scratch workspace, and print the threads."""
    from axonx_bot.sandbox.replay import replay as play

    outcome = play(file, config, plugins)
    click.echo(outcome.transcript, nl=False)
    for note in outcome.notes:
        click.echo(f"Note: {file}, {note}", err=True)
    if outcome.problem:
        raise SetupError(f"{file}, {outcome.problem}")
