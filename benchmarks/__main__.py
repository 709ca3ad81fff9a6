"""`python -m benchmarks`, which `make bench` runs."""

import asyncio
import os
import platform
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click
import psutil

from axonx_bot.sandbox.service import clean_environment
from benchmarks import (
    burst,
    calibration,
    cold,
    first_word,
    formulas,
    history,
    judging,
    load,
    plans,
    prices,
    query,
    request,
    schedules,
    stalls,
    studies,
    watching,
)
from benchmarks.report import Row, table
from benchmarks.rig import open_rig

MEASURES = {
    "first-word": first_word.measure,
    "cold": cold.measure,
    "request": request.measure,
    "burst": burst.measure,
    "memory": load.memory,
    "capacity": load.capacity,
    "history": history.measure,
    "watching": watching.measure,
    "plans": plans.measure,
    "schedules": schedules.measure,
    "studies": studies.measure,
    "query": query.measure,
    "stalls": stalls.measure,
    "calibration": calibration.measure,
    "judging": judging.measure,
    "alpha158": formulas.alpha158,
    "formula-engine": formulas.engine,
    "prices": prices.measure,
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
@click.option("--quick", is_flag=True, help="Take few samples: enough to see that it runs, too few to quote.")
def main(names: Sequence[str], quick: bool) -> None:
    """Run the named measures, or all of them, and print a Markdown table."""
    machine = f"{psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.machine()}"
    heading = f"{machine}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start."
    with tempfile.TemporaryDirectory(prefix="axonx-bot-bench-") as name:
        folder = Path(name).resolve()
        # The bare client's CLI inherits this process's environment, so none of the caller's may be left in it.
        os.environ.clear()
        os.environ.update(clean_environment(folder / "home"))
        rows = asyncio.run(_run(folder, names or list(MEASURES), quick))
    click.echo(f"{heading}\n\n{table(rows)}")


async def _run(folder: Path, names: Sequence[str], is_quick: bool) -> list[Row]:
    rows = []
    async with open_rig(folder, is_quick) as rig:
        for name in names:
            began = time.monotonic()
            rig.model.requests.clear()
            rows += await MEASURES[name](rig)
            click.echo(f"{name}: {time.monotonic() - began:.0f} s", err=True)
    return rows


main()
