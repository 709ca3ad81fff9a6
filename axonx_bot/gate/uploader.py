"""Puts an approved step's attachments on its machine, and deletes those copies when their time is up.

An upload starts nothing, so it is made while the step still waits. After a kill it is simply made again.
"""

import asyncio
import logging
from collections.abc import Mapping
from secrets import token_hex
from weakref import WeakValueDictionary

from axonx_bot.actions import Resources
from axonx_bot.actions.attachments import Attached
from axonx_bot.service import ErrorAnswer, ServiceError
from axonx_bot.service.uploads import FileService
from axonx_bot.store import Store
from axonx_bot.store.steps import Step
from axonx_bot.support.text import literal, shorten
from axonx_bot.support.workers import Lanes

log = logging.getLogger(__name__)

UPLOADS_AT_ONCE = 2
"""This is for each machine, so that one which hangs holds up no other."""
SILENT_MACHINE_SECONDS = 600


class Uploader:
    def __init__(self, store: Store, resources: Resources, targets: Mapping[str, str]) -> None:
        self._store, self._targets = store, targets
        self._service, self._files, self._words = resources.service, resources.files, resources.words
        self._slots = {target: asyncio.Semaphore(UPLOADS_AT_ONCE) for target in ("", *targets)}
        self._turns = WeakValueDictionary[tuple[int, str], asyncio.Lock]()
        self._revisions: dict[str, object] = {}
        """This has each copy's revision on arrival. After a restart none is known, so a request gets one more copy."""
        self.lanes = Lanes(self._due, self._discard, asyncio.Event())

    async def upload(self, step: Step) -> dict[str, str]:
        """Gives the path for each reference. A request's steps share a copy, until a Task changes or moves it."""
        if step.action.target not in self._slots:
            raise self._words.refusal("attachment.no_way", machine=step.action.target)
        async with self._turns.setdefault((step.request_id, step.action.target), asyncio.Lock()):
            self._store.uploads.discard_unfinished(step.id)
            return {file.reference: await self._copy(step, file) for file in step.action.attachments}

    async def _copy(self, step: Step, file: Attached) -> str:
        machine = FileService.of(self._service, step.action.target, self._targets)
        for copy in self._store.uploads.of_request(step.request_id, step.action.target):
            is_of_file = copy.path.startswith(file.folder) and copy.path.endswith(f"/{file.upload_name}")
            if is_of_file and (known := self._revisions.get(copy.path)) and known == await machine.revision(copy.path):
                return copy.path
        async with self._slots[step.action.target]:
            path = await self._upload(machine, step, file)
        self._revisions[path] = await machine.revision(path)
        return path

    async def _upload(self, machine: FileService, step: Step, file: Attached) -> str:
        name = literal(shorten(file.name, 100))
        if not await asyncio.to_thread(self._files.is_whole, file.sha256):
            raise self._words.refusal("attachment.gone", name=name)
        # The row comes first, so that a copy whose answer is lost can still be found and deleted.
        self._store.uploads.add(step, folder := f"{file.folder}/{token_hex(4)}/")
        try:
            uploaded = await machine.upload(self._files.path(file.sha256), file.upload_name, folder)
        except ErrorAnswer as error:
            raise self._words.refusal("attachment.refused", name=name, error=error) from error
        self._store.uploads.arrived(step, folder, uploaded.path)
        if uploaded.size != file.size:
            raise self._words.refusal("attachment.other_size", name=name)
        return uploaded.path

    def _due(self) -> list[str]:
        return [upload.target for upload in self._store.uploads.to_discard()]

    async def _discard(self, target: str) -> None:
        for upload in [upload for upload in self._store.uploads.to_discard() if upload.target == target]:
            try:
                if target not in self._slots:
                    raise ErrorAnswer("that machine is no longer in the AxonX config")
                await FileService.of(self._service, target, self._targets).discard(upload.path)
            except ErrorAnswer as error:
                log.warning("An uploaded attachment stays in AxonX, under tmp/attachments: %s", error)
            except ServiceError as error:
                log.warning("An uploaded attachment cannot be deleted from AxonX yet: %s", error)
                self._store.uploads.postpone(target, SILENT_MACHINE_SECONDS)
                return
            self._store.uploads.remove(upload.id)
            self._revisions.pop(upload.path, None)
