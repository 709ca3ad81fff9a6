"""Turns a file's bytes into what a model can read. Each function runs in a child process, so this imports little."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

from axonx_bot.conversation.tables import WHOLE_BYTES, abridged_sheet, first_rows, is_table, parquet_rows
from axonx_bot.support.text import shorten

MAX_READ_MEGABYTES = 10
"""A larger file is read only if it is a table."""
START_BYTES = 2**18
WORKBOOKS = (".xlsx", ".xlsm")
WHOLE_TABLES = (*WORKBOOKS, ".parquet", ".pq")
MAX_IMAGE_SIDE = 1568  # The model's API scales anything larger down.
MAX_IMAGE_PIXELS = 50_000_000
MAX_SOURCE_SIDE = 65_535  # This is JPEG's own limit. Each row of an image costs memory, however short it is.
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]+m")  # A saved log is full of a terminal's colour codes.
_NO_TEXT = "(no text, perhaps a scan)"
_LEFT_OUT = "[the rest is left out]"
_CELLS = (
    "a workbook's cells as CSV, formatted and rounded as the sheet shows them, with the bot's notes in square brackets."
    " Colours, conditional formats, comments, charts and pictures are left out"
)
_ROWS = "a few rows of a table: only a Task reads all of it, so state no figure of the whole"
_UNCALCULATED = ". The file lacks the results of the formulas that you see, where a person sees results"


@dataclass(frozen=True)
class Reading:
    text: str = ""
    kind: str = ""
    """This tells the model what the text is. It is empty if the file was not read."""
    problem: str = ""
    """This is the wording key of why the file was cut or skipped."""
    doubt: str = ""
    """This is the wording key of why the text may differ from what a person sees."""
    encoding: str = ""


def read_file(path: Path, name: str, size: int, limit: int) -> Reading:
    """`size` is that of the whole file, of which the path may hold only the start. `limit` is in bytes of text."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    name = name.lower()
    if start.startswith(b"PAR1") and path.stat().st_size == size:
        return Reading(both_ends(parquet_rows(path), limit), f"Parquet as CSV, {_ROWS}")
    if start.startswith(b"PK") and name.endswith(WORKBOOKS):
        return as_sheets(path.read_bytes(), limit)
    is_whole = size <= MAX_READ_MEGABYTES * 2**20
    if is_whole and start.startswith(b"%PDF-"):
        return as_pages(path.read_bytes(), limit)
    reading = as_text(path.read_bytes() if is_whole else start)
    if size > WHOLE_BYTES and reading.kind:
        lines = reading.text.splitlines()
        if name.endswith((".csv", ".tsv")) or (not name.endswith(".log") and is_table(lines)):
            rows = both_ends(first_rows(lines, is_whole), limit)
            return replace(reading, text=rows, kind=f"{reading.kind}; {_ROWS}")
    if not is_whole:
        return Reading(problem="file.too_long")
    text = both_ends(reading.text, limit)
    return reading if text == reading.text else replace(reading, text=text, problem="file.cut")


def read_image(path: Path) -> bytes:
    return as_jpeg(path.read_bytes())


def as_jpeg(data: bytes) -> bytes:
    """Draws the image afresh, so that the model's API gets no image that it would refuse."""
    from PIL import Image, ImageOps

    with Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
        if image.width * image.height > MAX_IMAGE_PIXELS or max(image.size) > MAX_SOURCE_SIDE:
            raise ValueError(f"The image is {image.width} by {image.height} pixels")
        image.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
        upright = ImageOps.exif_transpose(image).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    drawn = BytesIO()
    on_white.convert("RGB").save(drawn, "JPEG", quality=90)
    return drawn.getvalue()


def as_text(data: bytes) -> Reading:
    import chardet

    data = _COLOUR_CODE.sub(b"", data)
    in_use = chardet.EncodingEra.MODERN_WEB
    # Many lines of numbers would drown a header's few letters. UTF-16, which has zero bytes, cannot be split like this.
    lines = [data] if b"\0" in data else [line for line in data.split(b"\n") if not line.isascii()]
    sample = b"\n".join(lines) or data
    found = chardet.detect(sample, max_bytes=len(sample) or 1, encoding_era=in_use, no_match_encoding="utf-8")
    if not (encoding := found["encoding"]):
        return Reading(problem="file.not_text")
    if _is_damaged_utf8(data):
        encoding, found["confidence"] = "utf-8-sig", 1.0
    decoded = data.decode(encoding, errors="replace")
    text, kind = decoded.replace("\r\n", "\n"), f"text, decoded as {encoding}"
    # A code page with one byte to a character fits nearly any bytes, whatever chardet's confidence.
    if text.isascii() or (len(decoded) < len(data) and found["confidence"] >= chardet.MINIMUM_THRESHOLD):
        return Reading(text, kind)
    return Reading(text, f"{kind}, a guess: characters outside ASCII may be wrong", "", "file.guessed", encoding)


def _is_damaged_utf8(data: bytes) -> bool:
    """One bad byte makes chardet rule out UTF-8. In any other encoding, most of what is not ASCII would be bad."""
    text = data.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", errors="ignore"))
    return 0 < 4 * text.count("\ufffd") <= beyond_ascii


def as_sheets(data: bytes, limit: int) -> Reading:
    from axonx_bot.conversation.workbooks import Workbook

    book = Workbook(data)
    sheets, is_cut = _fair_starts({heading: abridged_sheet(lines) for heading, lines in book.sheets().items()}, limit)
    if not any(sheets.values()):
        return Reading(problem="file.no_cells")
    text = "\n".join(f"{heading}\n{lines or '[empty]'}" for heading, lines in sheets.items())
    problem = "file.only_start" if is_cut else ""
    if book.has_uncalculated:
        return Reading(text, _CELLS + _UNCALCULATED, problem, "file.uncalculated")
    return Reading(text, _CELLS, problem)


def as_pages(data: bytes, limit: int) -> Reading:
    from pypdf import PdfReader

    document = PdfReader(BytesIO(data))
    if document.is_encrypted and not document.decrypt(""):
        return Reading(problem="file.locked")
    count = len(document.pages)
    pages = (
        f"[page {number} of {count}]\n{page.extract_text().strip() or _NO_TEXT}\n"
        for number, page in enumerate(document.pages, start=1)
    )
    text, is_cut = _start_of(pages, limit)
    if not is_cut and text.count(_NO_TEXT) == count:
        return Reading(problem="file.no_text")
    return Reading(text, "a PDF's text, without its pictures", "file.only_start" if is_cut else "")


def both_ends(text: str, limit: int) -> str:
    """A table's header is at the start, and a log's error at the end. The limit is in bytes."""
    return shorten(text, limit, unit="utf-8", keep="both ends", gap="\n[{count} bytes left out]\n")


def _start_of(pieces: Iterable[str], limit: int) -> tuple[str, bool]:
    """Gives the first whole lines, and whether there was more. Parsing the rest of a large file would take minutes."""
    data = bytearray()
    for piece in pieces:
        data += piece.encode(errors="replace")
        if len(data) > limit:
            start = shorten(data.decode(), limit, unit="utf-8", gap="")
            return (start[: start.rfind("\n") + 1] or start) + _LEFT_OUT, True
    return data.decode(), False


def _fair_starts(sheets: Mapping[str, Iterator[str]], limit: int) -> tuple[dict[str, str], bool]:
    """Gives each sheet's first lines, and whether there was more. A short sheet leaves its room to the others."""
    taken = {heading: bytearray() for heading in sheets}
    unfinished, room, is_cut = dict(taken), limit, False
    while unfinished:
        heading, text = min(unfinished.items(), key=lambda sheet: len(sheet[1]))
        line = next(sheets[heading], "").encode(errors="replace")
        # One long line must not take the room of the sheets that wait.
        share = (room + sum(map(len, unfinished.values()))) // len(unfinished) - len(text)
        if line and len(line) <= room and (len(line) <= share or text):
            text += line
            room -= len(line)
            continue
        del unfinished[heading]
        if line:
            start = b"" if text else line[: min(share, room)]
            text += start + _LEFT_OUT.encode()
            room, is_cut = room - len(start), True
    return {heading: text.decode(errors="ignore") for heading, text in taken.items()}, is_cut
