"""Reads the operator's AxonX config with AxonX's own resolver."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from axonx_bot.settings.problems import first_problem, yaml_problem
from axonx_bot.support.errors import SetupError
from axonx_bot.support.nesting import TOO_DEEP, check_yaml, load_json

AXONX_VERSION = "0.2.2"
"""The tests run this version, and pyproject.toml requires it."""
INSTALL_AXONX = f"pip install axonx=={AXONX_VERSION}"


@dataclass(frozen=True)
class AxonxConfig:
    source: str
    """This is the config's name, or its absolute path."""
    workspace: Path
    port: int
    language: str
    max_depth: int
    token: str = field(repr=False)
    targets: Mapping[str, str] = field(repr=False)
    """This gives the token for each other machine's address, which is empty where there is none."""
    environment: Mapping[str, str] = field(repr=False)
    agent: Mapping[str, Any] = field(repr=False)
    """This is what the operator set under `components.agent.default`, without what is only inherited from AxonX."""

    @property
    def target_tokens(self) -> list[str]:
        return [token for token in self.targets.values() if token]


def read_axonx_config(source: str, environment: Mapping[str, str]) -> AxonxConfig:
    try:
        # This import takes two seconds, which `--help` should not wait for.
        from axonx.config import ApplicationConfig, ConfigResolver
    except ImportError as error:  # AxonX's own update Jobs can replace it in an environment that the two share.
        raise SetupError(f"The AxonX beside the bot cannot be used ({error}); run `{INSTALL_AXONX}`") from error

    class Resolver(ConfigResolver):
        def _read(self, path: Path) -> Any:
            if path != self.registry["default"]:  # AxonX's default config is long, and need not be parsed twice.
                (load_json if path.suffix == ".json" else check_yaml)(path.read_text(encoding=self.encoding))
            return super()._read(path)

    resolver = Resolver(encoding="utf-8-sig")
    try:
        with _as_environment(environment), tempfile.NamedTemporaryFile(suffix=".yaml") as empty:
            whole = resolver.load(source)
            resolver.registry["default"] = Path(empty.name)
            chosen = resolver.load(source)
        config = ApplicationConfig.model_validate(whole)
    except ValidationError as error:
        raise SetupError(f"axonx_config: {first_problem(error)}") from error
    except yaml.YAMLError as error:
        raise SetupError(f"axonx_config: {yaml_problem(error)}") from error
    except RecursionError:  # The cause is the JSON in a variable, or a long chain of `extends`.
        raise SetupError(f"axonx_config: {TOO_DEEP}") from None
    except (OSError, TypeError, ValueError) as error:
        raise SetupError(f"axonx_config: {error}") from error

    service = whole.get("service") or {}
    port = service.get("port", 1024)
    if type(port) is not int or not 0 < port < 65536:
        raise SetupError("axonx_config: service.port must be a number from 1 to 65535")
    workspace = whole.get("workspace_dir") or environment.get("AXONX_WORKSPACE_DIR", ".axonx")
    chat_steps = whole.get("jobs", {}).get("agent_chat", {}).get("steps") or [{}]
    return AxonxConfig(
        source=source,
        workspace=Path(workspace).expanduser().resolve(),
        port=port,
        language=config.language,
        max_depth=chat_steps[0].get("max_depth", 3),
        token=environment.get("AXONX_SERVICE_TOKEN") or str(service.get("token") or ""),
        targets={target.address: target.token or "" for target in config.targets},
        environment=config.environment,
        agent=chosen.get("components", {}).get("agent", {}).get("default", {}),
    )


@contextmanager
def _as_environment(values: Mapping[str, str]) -> Iterator[None]:
    """The resolver expands `${VAR}` from the process's own environment, where `.env` must not stay."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(values)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
