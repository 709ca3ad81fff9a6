"""Pins each `attachment:NAME` of a draft to bytes that are kept from then on, so that the card shows what will run."""

import asyncio
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from axonx_bot.actions import Action, Resources, Submit
from axonx_bot.actions.attachments import MAX_MEGABYTES, Attached, references, synced_hash
from axonx_bot.gate.file_names import NamedFile, file_named, name_in, numbered
from axonx_bot.gate.kinds import Asker
from axonx_bot.service import RunRef
from axonx_bot.store import Store
from axonx_bot.store.inbox import File, ItemState
from axonx_bot.support.isolated import scratch_folder
from axonx_bot.support.refusals import Refusal, of_fields
from axonx_bot.support.slots import FairSemaphore
from axonx_bot.support.text import literal, shorten

MAX_PER_REQUEST = 20
DOWNLOADS_AT_ONCE = 6


class FileSkipped(Exception):
    """Its argument is the wording key of the reason."""


class SlackFiles(Protocol):
    async def save(self, file: File, limit: int, path: Path, only_start: int = 0) -> File:
        """Writes the file, or so many of its first bytes, to the path. Raises FileSkipped."""

    async def may_show(self, channel: str, user: str, here: str) -> bool:
        """Tells whether this person, and everyone who reads `here`, can see the channel."""


class Attachments:
    def __init__(
        self, store: Store, resources: Resources, slack: SlackFiles, scratch: Path, targets: Collection[str]
    ) -> None:
        """Files can be sent only to the service's own machine and to `targets`."""
        self._store, self._slack, self._scratch, self._targets = store, slack, scratch, targets
        self._files, self._words = resources.files, resources.words
        self._downloads = FairSemaphore(DOWNLOADS_AT_ONCE)

    async def pinned(self, draft: Action, asker: Asker) -> Action:
        """Gives a Task's draft its attachments, or refuses with the fault of each input."""
        if not isinstance(draft, Submit):
            return draft
        attached, faults = {}, {}
        for name, value in draft.arguments.items():
            try:
                for reference in references(value):
                    if draft.target and draft.target not in self._targets:
                        raise self._words.refusal("attachment.no_way", machine=draft.target)
                    attached[reference] = await self._once(reference, asker)
            except Refusal as refusal:
                faults[name] = refusal.reason
        if faults:
            raise of_fields(faults)
        return replace(draft, attachments=tuple(attached.values()))

    def action_of(self, run: RunRef) -> Action | None:
        """Gives the submit that started a run, with its inputs as they were written and its attachments."""
        step_id = self._store.runs.step_of(run)
        return self._store.steps.get(step_id).action if step_id else None

    def is_kept(self, file: Attached) -> bool:
        return self._files.path(file.sha256).is_file()

    def hold(self, holder: str, files: Iterable[Attached]) -> list[Attached]:
        """Keeps these bytes, in place of the holder's earlier ones, until `release`. Gives those that are gone."""
        is_kept = {file: self.is_kept(file) for file in files}
        self._store.holds.add_for_holder(holder, [file.sha256 for file in is_kept if is_kept[file]])
        return [file for file in is_kept if not is_kept[file]]

    def release(self, holder: str) -> None:
        self._store.holds.add_for_holder(holder, ())

    async def _once(self, reference: str, asker: Asker) -> Attached:
        """Every step of a request gets the same bytes for a name, or the same refusal, from one download."""
        name = name_in(reference)
        if name not in asker.found:
            if len(asker.found) >= MAX_PER_REQUEST:
                raise self._words.refusal("attachment.too_many", limit=MAX_PER_REQUEST)
            try:
                asker.found[name] = await self._find(reference, asker)
            except Refusal as refusal:
                asker.found[name] = refusal
        if isinstance(found := asker.found[name], Refusal):
            raise found
        return replace(found, reference=reference)

    async def _find(self, reference: str, asker: Asker) -> Attached:
        for file in asker.attachments:
            if name_in(file.reference) == name_in(reference):
                return await self._again(file, asker)
        if asker.thread is None:
            raise self._words.refusal("attachment.no_thread")
        thread_files = self._store.thread_files
        # No turn has seen these yet, but a person may name one of them in Edit.
        for item in self._store.inbox.in_state(asker.thread.id, ItemState.CONTEXT):
            thread_files.note(asker.thread.id, item.files, item.position)
        named = file_named(reference, numbered(thread_files.in_thread(asker.thread.id)), self._words)
        try:
            size, sha256 = await self._keep(named, asker.thread.id)
        except FileSkipped as skipped:
            reason = self._words(str(skipped), megabytes=MAX_MEGABYTES)
            raise self._words.refusal("attachment.not_taken", name=_shown(named.file.name), reason=reason) from None
        return Attached(reference, named.file.name, size, sha256, asker.channel, named.number, named.namesakes)

    async def _again(self, file: Attached, asker: Asker) -> Attached:
        """A standing approval has shown its files already, so only a new card needs the right to show them."""
        is_elsewhere = asker.needs_votes and file.channel != asker.channel
        if is_elsewhere and not await self._slack.may_show(file.channel, asker.requesters[-1], asker.channel):
            raise self._words.refusal("attachment.not_visible")
        if not self.is_kept(file):
            raise self._words.refusal("attachment.gone", name=_shown(file.name))
        self._store.holds.add_for_draft(file.sha256, asker.thread.id if asker.thread else None)
        return file

    async def _keep(self, named: NamedFile, thread_id: int) -> tuple[int, str]:
        if named.file.size > MAX_MEGABYTES * 2**20:  # This refusal need not wait for other downloads.
            raise FileSkipped("file.too_large")
        try:
            async with self._downloads.slot():
                with scratch_folder(self._scratch) as folder:
                    await self._slack.save(named.file, MAX_MEGABYTES * 2**20, path := folder / "file")
                    size, sha256 = path.stat().st_size, await asyncio.to_thread(synced_hash, path)
                    # The hold comes first, so that a kill leaves no bytes that nothing would delete.
                    self._store.holds.add_for_draft(sha256, thread_id)
                    self._files.move_in(path, sha256)
        except OSError as error:
            raise FileSkipped("file.no_room") from error
        return size, sha256


def _shown(name: str) -> str:
    return literal(shorten(name, 100))
