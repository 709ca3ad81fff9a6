"""Turns a file's bytes into what a model can read. Each function runs in a child process, so this imports little."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO, StringIO
from typing import Any

MAX_IMAGE_SIDE = 1568  # the model's API scales anything larger down
MAX_IMAGE_PIXELS = 50_000_000
MAX_SOURCE_SIDE = 65_535  # JPEG's own limit. Each row of an image costs memory, however short it is
# With more code pages to choose from, chardet takes UTF-8 that has one bad byte for Greek, and French for Czech.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_ENCODINGS = (*_UNICODE, "gb18030", "big5", "cp932", "cp1252")
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]+m")  # a terminal's, which a saved log is full of
_NO_TEXT = "(no text, perhaps a scan)"


@dataclass(frozen=True)
class Reading:
    text: str = ""
    kind: str = ""
    """What the text is, for the model. Empty if the file was not read."""
    problem: str = ""
    """The wording key of why the file was cut or skipped."""


def as_jpeg(data: bytes) -> bytes:
    """Drawn afresh, so that the model's API gets no image that it would refuse."""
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


def as_text(data: bytes, limit: int) -> Reading:
    import chardet

    data = _COLOUR_CODE.sub(b"", data)
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    if not (encoding := found["encoding"]):
        return Reading(problem="file.not_text")
    whole = data.decode(encoding, errors="replace").replace("\r\n", "\n")
    text = both_ends(whole, limit)
    return Reading(text, f"text, decoded as {encoding}", "file.cut" if text != whole else "")


def as_sheets(data: bytes, limit: int) -> Reading:
    """Each sheet as CSV, with an equal share of the limit."""
    from openpyxl import load_workbook

    values, formulas = (load_workbook(BytesIO(data), read_only=True, data_only=only) for only in (True, False))
    sheets, problem = [], ""
    for sheet, twin in zip(values.worksheets, formulas.worksheets, strict=True):
        state = "" if sheet.sheet_state == "visible" else ", hidden"
        text, is_cut = _start_of(_rows(sheet, twin), limit // len(values.worksheets))
        sheets.append(f"[sheet {sheet.title}{state}]\n{text}")
        problem = "file.only_start" if is_cut else problem
    return Reading("\n".join(sheets), "a workbook's cells as CSV, without formats, charts or pictures", problem)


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
    data, half = text.encode(errors="replace"), max(limit // 2, 1)
    if len(data) <= limit:
        return text
    gap = f"\n[{len(data) - 2 * half} bytes left out]\n"
    return data[:half].decode(errors="ignore") + gap + data[-half:].decode(errors="ignore")


def _start_of(pieces: Iterable[str], limit: int) -> tuple[str, bool]:
    """And whether there was more. The rest is never parsed, which for a large file would take minutes."""
    data = bytearray()
    for piece in pieces:
        data += piece.encode(errors="replace")
        if len(data) > limit:
            whole_lines = data[: data.rfind(b"\n", 0, limit) + 1] or data[:limit]
            return whole_lines.decode(errors="ignore") + "[the rest is left out]", True
    return data.decode(), False


def _rows(values: Any, formulas: Any) -> Iterator[str]:
    """A formula stands in for its value in a file that was never opened in a spreadsheet, and so has none."""
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size, which would hide cells
    for row, twin in zip(values.values, formulas.values, strict=True):
        cells = [_cell(formula if value is None else value) for value, formula in zip(row, twin, strict=True)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            csv.writer(line := StringIO(), lineterminator="\n").writerow(cells)
            yield line.getvalue()


def _cell(value: Any) -> str:
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(getattr(value, "text", value))  # an array formula is an object
