"""Checks that a machine runs the AxonX that the bot was tested with. AxonX is an alpha, so any other may differ."""

import logging
from dataclasses import dataclass

from axonx_bot.service.client import LOOK_SECONDS, ErrorAnswer, Service, ServiceError, Unreadable
from axonx_bot.service.plugins import clash, plugins_on
from axonx_bot.settings.axonx_config import AXONX_VERSION, INSTALL_AXONX
from axonx_bot.support.errors import SetupError
from axonx_bot.support.text import literal_start

log = logging.getLogger(__name__)

# The bot's own code calls these Jobs to start, follow and cancel a Task.
NEEDED_JOBS = ("submit", "cancel", "status", "list_task_statuses", "read_task_log", "get_task_definition")


@dataclass(frozen=True)
class Mismatch:
    message: str
    """The message names the machine and the fix."""
    is_hopeless: bool = False
    """If this is true the bot cannot start. Otherwise much may still work."""


async def mismatch(service: Service, target: str) -> Mismatch | None:
    """Raises ServiceError where the machine gives no answer, or refuses the token."""
    where = f"The target {target}" if target else "The AxonX service"
    fix = f"run `{INSTALL_AXONX}` there and restart it"
    try:
        jobs = await service.catalog(target)
    except (Unreadable, ErrorAnswer) as error:
        if isinstance(error, ErrorAnswer) and str(error) != "Not Found":
            raise
        setting = "its address in `targets`" if target else "AXONX_URL"
        return Mismatch(f"{where} does not list Jobs as AxonX {AXONX_VERSION} does; check {setting}, or {fix}", True)
    version = await service.call("version", {}, target, LOOK_SECONDS) if "version" in jobs else None
    missing = ", ".join(name for name in NEEDED_JOBS if name not in jobs)
    if version not in (None, AXONX_VERSION):
        found = f"{where} runs AxonX {literal_start(version, 40)}{f', which has no {missing}' if missing else ''}"
        return Mismatch(f"{found}, and this bot fits only {AXONX_VERSION}; {fix}", bool(missing))
    if jobs.keys() <= {"help"}:
        return Mismatch(
            f"{where} offers no Task Jobs; start it with a token in AXONX_SERVICE_TOKEN, and set the same here"
        )
    if missing:
        return Mismatch(f"{where} has no Job named {missing}; let its config extend `default`, or {fix}")
    if found := clash(await plugins_on(service, target) or []):
        return Mismatch(f"{where} has a clash of names. {found}")
    return None


async def check_service(service: Service) -> None:
    """Raises SetupError if the bot cannot start on this service, and ServiceError if the service gives no answer."""
    if found := await mismatch(service, ""):
        if found.is_hopeless:
            raise SetupError(found.message)
        log.warning("%s", found.message)


async def mismatches_of_targets(service: Service) -> dict[str, Mismatch | ServiceError | None]:
    async def of_target(target: str) -> Mismatch | None:
        return await mismatch(service, target) if target else None

    return {target: found for target, found in (await service.on_every_machine(of_target)).items() if target}


async def check_targets(service: Service) -> None:
    """Only logs what it finds, since the bot can still use the other machines."""
    for target, found in (await mismatches_of_targets(service)).items():
        if isinstance(found, Mismatch):
            log.warning("%s", found.message)
        elif found:
            log.warning("Could not check the version of AxonX on %s: %s", target, found)
