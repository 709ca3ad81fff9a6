"""`python -m tests.soak`, which `make soak` runs. It exits with 1 unless every count is 0."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click
from tabulate import tabulate

from axonx_bot.sandbox.service import clean_environment
from tests.forking import forking
from tests.soak.soak import soak


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1, help="Chooses the talk and the faults. Their timing still varies.")
@click.option("--messages", default=500, type=click.IntRange(min=1))
@click.option("--kills", default=30, type=click.IntRange(min=0))
@click.option("--studies", default=12, type=click.IntRange(min=0))
def main(seed, messages, kills, studies):
    """Talk to a real bot process while it, its agents, AxonX, Slack, the model, the database and the clock fail."""
    folder, began = Path(tempfile.mkdtemp(prefix="axonx-bot-soak-")), time.monotonic()

    def progress(line):
        click.echo(f"{time.monotonic() - began:4.0f} s  {line}", err=True)

    sizes = {"messages": messages, "kills": kills, "studies": studies, "schedules": 2}
    os.environ.clear()
    os.environ.update(clean_environment(folder / "home"))
    with forking():  # Otherwise most of a soak's time goes on importing libraries, in each Task and after each kill.
        outcome = asyncio.run(soak(folder, seed=seed, progress=progress, **sizes))
    click.echo(f"Seed {seed}, {time.monotonic() - began:.0f} s: {_listed(outcome.totals)}.")
    click.echo(f"Faults: {_listed(dict(sorted(outcome.faults.items())))}.\n")
    click.echo(tabulate([(name, len(found)) for name, found in outcome.findings.items()], ("Count", "Found"), "github"))
    if not any(outcome.findings.values()):
        shutil.rmtree(folder)
        return
    for name, found in outcome.findings.items():
        for line in found:
            click.echo(f"{name}: {line}")
    click.echo(f"\nThe bot's log and database, and what Slack showed, are in {folder}")
    sys.exit(1)


def _listed(numbers):
    return ", ".join(f"{number} {name.replace('_', ' ')}" for name, number in numbers.items())


main()
