"""Puts files into a machine's workspace, and takes them out again.

`/files` is no Job, and the service passes it on to no target. So another machine is called at its own address, with
the token that the AxonX config gives for it.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Self

import aiohttp

from axonx_bot.service.answers import Answer
from axonx_bot.service.bodies import parse_body, read_body
from axonx_bot.service.client import LOOK_SECONDS, ErrorAnswer, Service

UPLOAD_SECONDS = 1800.0


class Uploaded(Answer):
    path: str
    """This is relative to the workspace."""
    size: int


class _Entry(Answer):
    path: str
    kind: str
    size: int | None = None
    modified_at: float = 0.0


class _Folder(Answer):
    entries: list[_Entry]


class FileService(Service):
    @classmethod
    def of(cls, service: Service, target: str, targets: Mapping[str, str]) -> Self:
        """`targets` gives each other machine's token. The service's own token never goes to another machine."""
        files = cls(service._http, target or service._url, targets.get(target, ""), service._redactor, service._words)
        if not target:
            files._headers = service._headers
        return files

    async def upload(self, file: Path, name: str, folder: str) -> Uploaded:
        """Streams the file from the disk. A form carries the name, because a header could hold only Latin-1."""
        with file.open("rb") as body:
            form = aiohttp.FormData({"directory": folder.rstrip("/")}, quote_fields=False)
            form.add_field("file", body, filename=name, content_type="application/octet-stream")
            async with self._response("POST", "/files", UPLOAD_SECONDS, data=form) as response:
                if response.status == 413:  # A gateway says this in HTML, which would pass for a broken connection.
                    raise ErrorAnswer(self._words("attachment.over_machines_limit"))
                return await parse_body(await read_body(response), partial(self._answer, Uploaded, ""))

    async def revision(self, path: str) -> tuple[int | None, float] | None:
        """Gives a file's size and the time of its last change, or None if it is gone."""
        try:
            folder = await self.ask(_Folder, "list_entries", {"path": path.rpartition("/")[0]})
        except ErrorAnswer:
            return None
        return next(((entry.size, entry.modified_at) for entry in folder.entries if entry.path == path), None)

    async def discard(self, path: str) -> None:
        """Deletes a file or, if the path ends with a slash, every file below that folder."""
        if not path.endswith("/"):
            await self._request(object, "DELETE", "/files", LOOK_SECONDS, params={"path": path})
            return
        try:
            folder = await self.ask(_Folder, "list_entries", {"path": path.rstrip("/")})
        except ErrorAnswer:  # There is no such folder, as nothing arrived.
            return
        for entry in folder.entries:
            await self.discard(f"{entry.path}/" if entry.kind == "directory" else entry.path)
