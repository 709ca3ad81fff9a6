"""What `replay`, `demo` and `eval` stand on: a scratch folder, a scratch AxonX, and the real bot as a child process."""

import signal
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from axonx_bot.sandbox.bot import BotProcess
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.support.errors import SetupError


@contextmanager
def scratch(
    plugins: Sequence[Path] = (), config: Mapping[str, Any] | None = None
) -> Iterator[tuple[Path, ScratchService]]:
    """A folder for the bot, and a running AxonX. Both are gone afterwards, also after SIGTERM or a hang-up."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory(prefix="axonx-bot-", ignore_cleanup_errors=True) as name:
        folder = Path(name, "bot")
        folder.mkdir()
        sites = [site for at, plugin in enumerate(plugins) for site in _sites(plugin, Path(name, f"plugin-{at}"))]
        axonx = ScratchService(Path(name, "axonx"), plugins=sites, config=config)
        try:
            axonx.start()
        except RuntimeError as error:
            raise SetupError(f"The scratch AxonX did not start: {last_line(str(error))}") from error
        with axonx:
            yield folder, axonx


async def start(bot: BotProcess) -> None:
    try:
        await bot.start()
    except (RuntimeError, TimeoutError) as error:
        raise SetupError(f"The bot did not start: {last_line(bot.log)}") from error


def last_line(log: str) -> str:
    return log.strip().rpartition("\n")[2].removeprefix("Error: ")


def _sites(plugin: Path, site: Path) -> list[Path]:
    """What goes on PYTHONPATH for a plugin. A source package is registered in `site`, as pip would register it."""
    source = plugin / "pyproject.toml"
    if not source.exists():
        return [plugin]
    try:
        project = tomllib.loads(source.read_text(encoding="utf-8-sig"))["project"]
        name, entries = project["name"], project["entry-points"]["axonx.plugins"]
    except (OSError, ValueError) as error:
        raise SetupError(f"{source}: {error}") from error
    except KeyError as error:
        raise SetupError(f'{source}: needs a project name and [project.entry-points."axonx.plugins"]') from error
    info = site / f"{site.name.replace('-', '_')}-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n", encoding="utf-8")
    lines = ["[axonx.plugins]", *(f"{key} = {module}" for key, module in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
    return [site, plugin, plugin / "src"]
