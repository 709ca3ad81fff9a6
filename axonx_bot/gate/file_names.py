"""Decides which of a thread's files an `attachment:NAME` means.

A name alone means the newest file that has it, since a file is mostly sent again to correct it. `NAME#1` is the first.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from axonx_bot.actions.attachments import PREFIX
from axonx_bot.store.attachments import ThreadFile
from axonx_bot.store.inbox import File
from axonx_bot.support.text import fold, literal, shorten
from axonx_bot.wording import Words

MAX_LISTED = 10


@dataclass(frozen=True)
class NamedFile:
    file: File
    position: float
    number: int
    namesakes: int

    @property
    def reference(self) -> str:
        """This goes on meaning the same file, whatever is attached later, only if it has a number."""
        return PREFIX + self.file.name + (f"#{self.number}" if self.namesakes > 1 else "")


def comparable(name: str) -> str:
    """Ignores letter case, quotes around the name, and whether spaces were typed as spaces or underscores."""
    return " ".join(fold(name).strip("\"'“”‘’` ").replace("_", " ").split())


def name_in(reference: str) -> str:
    return comparable(fold(reference).removeprefix(PREFIX))


def numbered(files: Sequence[ThreadFile]) -> list[NamedFile]:
    names = [comparable(one.file.name) for one in files]
    return [
        NamedFile(one.file, one.position, names[: at + 1].count(name), names.count(name))
        for at, (one, name) in enumerate(zip(files, names, strict=True))
    ]


def file_named(reference: str, files: Sequence[NamedFile], words: Words) -> NamedFile:
    wanted = name_in(reference)
    found = [one for one in files if comparable(one.file.name) == wanted]
    if not found and (parts := re.fullmatch(r"(.*?) ?#(\d{1,6})", wanted)):
        found = [one for one in files if (comparable(one.file.name), one.number) == (parts[1], int(parts[2]))]
    asked = literal(shorten(reference, 100))
    if not found:
        known = words("attachment.known", names=_listed(files)) if files else words("attachment.none_known")
        raise words.refusal("attachment.not_here", name=asked, known=known)
    newest = [one for one in found if one.position == found[-1].position]
    newest = [one for one in newest if reference == PREFIX + one.file.name] or newest
    if len(newest) > 1:
        raise words.refusal("attachment.ambiguous", name=asked, names=_listed(newest))
    return newest[0]


def _listed(files: Sequence[NamedFile]) -> str:
    names = [literal(shorten(one.reference, 100)) for one in files[-MAX_LISTED:]]
    return ", ".join(["…"] * (len(files) > MAX_LISTED) + names)
