"""Opens a CSV, TSV, xlsx or Parquet file, and finds its header under any title."""

import csv
import gzip
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from axonx_bot.plugin.prices.dates import readings
from axonx_bot.plugin.prices.headers import folded, usual_field
from axonx_bot.plugin.prices.problems import PricesError, listed, shown

HEADER_WITHIN = 50
MAX_FILE_BYTES = 2 * 2**30
SEPARATORS = ",;\t|"
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_NO_HEADER = (
    f"The first {HEADER_WITHIN} rows hold no header with prices under it. Give a header such as date,symbol,close, "
    "or a date and then a column for each stock. `columns` can name other headers."
)


@dataclass(frozen=True)
class Cells:
    table: pl.DataFrame
    """Its columns are named by their position, since headers can be empty or repeat."""
    headers: dict[str, str]
    rows: pl.Series
    """Rows are numbered as a spreadsheet shows them."""
    separator: str = ""


def read_cells(path: Path, named: Collection[str], sheet: str | None) -> Cells:
    """The content decides the format, whatever the file is called. `named` has the headers that a person gave."""
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PAR1":
        return _parquet(path)
    if start == b"PK\x03\x04":
        return _workbook(path, named, sheet)
    if start == b"\xd0\xcf\x11\xe0":
        raise PricesError("This is an old .xls workbook, or one with a password. Save it as plain xlsx or CSV.")
    return _text(_as_utf8(_gunzipped(path) if start.startswith(b"\x1f\x8b") else path.read_bytes()), named)


def _gunzipped(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            # Seeking measures the content without keeping it.
            _check_size(file.seek(MAX_FILE_BYTES + 1))
            file.rewind()
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise PricesError("The gzip file is damaged or cut short. Save it again.") from error


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise PricesError(f"The file holds over {MAX_FILE_BYTES // 2**30} GB. Save it as Parquet, which is smaller.")


def _parquet(path: Path) -> Cells:
    try:
        table = pl.read_parquet(path, glob=False)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise PricesError("The Parquet file is damaged or cut short. Save it again.") from error
    # Lists and bytes are read as a word, and so are reported as any other column that holds no numbers.
    opaque = [name for name, kind in table.schema.items() if kind.is_nested() or kind == pl.Binary]
    return _cells(table.with_columns(pl.lit("bytes").alias(name) for name in opaque), table.columns, 1)


def _as_utf8(data: bytes) -> bytes:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=(*ENCODINGS, "ascii"))
    try:
        return data.decode(found["encoding"] or "utf-8").encode()
    except UnicodeError as error:
        raise PricesError("The file is not CSV, TSV, xlsx or Parquet. Save it as CSV in UTF-8.") from error


def _text(data: bytes, named: Collection[str]) -> Cells:
    if b"\r" in data:
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    lines = [line[0].decode().rstrip("\n") for line in islice(re.finditer(rb".*\n?", data), HEADER_WITHIN)]
    found = []
    for separator in SEPARATORS:
        top = [_split(line, separator) for line in lines]
        if header := _find_header(top, named):
            found.append((len(header[1]), separator, header))
    if not found:
        raise PricesError(_NO_HEADER)
    width, separator, (above, headers) = max(found)
    try:
        # Polars fixes a table's width by its first line. The one more column shows a row that is too long.
        table = pl.read_csv(
            (separator * width + "\n").encode() + data.split(b"\n", above)[-1],
            has_header=False,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )[1:]
    except pl.exceptions.PolarsError as error:
        odd = next((at for at, line in enumerate(data.split(b"\n"), 1) if line.count(b'"') % 2), None)
        raise PricesError(f"{f'Row {odd}' if odd else 'A row'} has a stray quotation mark. Remove it.") from error
    cells = _cells(table[:, :width], headers, above + 1, separator)
    if (too_long := table[:, width].str.strip_chars() != "").any():
        raise PricesError(
            f"Row {cells.rows.filter(too_long)[0]} has more cells than the header's {width}. "
            f"Put a value that holds {shown(separator)} in quotation marks, or add the missing header."
        )
    return cells


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _find_header(top: Sequence[Sequence[str]], named: Collection[str]) -> tuple[int, list[str]] | None:
    """Gives the number of rows above the prices, and the headers.

    The header is the last row above them that names a date. Failing that, it is the last that has a name for each cell.
    """
    given = {folded(header) for header in named}
    naming_date = filled = None
    for at, cells in enumerate(top):
        texts = [cell.strip() for cell in cells if cell.strip()]
        is_header = any(folded(text) in given or (usual_field(text) or "?")[0] == "date" for text in texts)
        has_date = any(readings(text) for text in texts[:8] if not re.fullmatch(r"\d{5}(\.\d+)?", text))
        if is_header and not has_date and len(cells) > 1:
            naming_date = at
        elif not is_header and len(cells) > 1 and any(map(readings, texts[:8])) and naming_date is not None:
            return naming_date + 1, _headers(top, naming_date)
        elif has_date and filled is not None and len(top[filled]) == len(cells) and not is_header:
            if readings(texts[0]) or sum(text[-1].isdigit() for text in texts) > 1:
                return filled + 1, _headers(top, filled)
        elif len(texts) > 1 and not has_date:
            filled = at
    return None


def _headers(top: Sequence[Sequence[str]], at: int) -> list[str]:
    """yfinance puts a row of fields and a row of symbols above a row that says only "Date"."""
    headers = [cell.strip() for cell in top[at]]
    if at >= 2 and not any(headers[1:]) and len(top[at - 1]) == len(top[at - 2]) == len(headers):
        pairs = zip(top[at - 2][1:], top[at - 1][1:], strict=True)
        return [headers[0], *(repr((upper.strip(), lower.strip())) for upper, lower in pairs)]
    return headers


def _workbook(path: Path, named: Collection[str], sheet: str | None) -> Cells:
    from openpyxl import load_workbook

    with path.open("rb") as file:
        try:
            _check_size(sum(part.file_size for part in ZipFile(file).infolist()))
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return _sheet(book.worksheets, named, sheet)
        except PricesError:
            raise
        except Exception as error:  # openpyxl has no error class of its own for a damaged file.
            raise PricesError("The file is a zip archive or a damaged workbook. Give a CSV or an xlsx.") from error


def _sheet(sheets: Sequence[Any], named: Collection[str], wanted: str | None) -> Cells:
    if wanted is not None:
        titles = [sheet.title for sheet in sheets]
        if not (sheets := [sheet for sheet in sheets if folded(sheet.title) == folded(wanted)]):
            raise PricesError(f"There is no sheet {shown(wanted)}. Set `sheet` to one of {listed(titles)}.")
    tops = ((sheet, _find_header(list(islice(_rows(sheet), HEADER_WITHIN)), named)) for sheet in sheets)
    if not (found := [(sheet, header) for sheet, header in tops if header]):
        raise PricesError(_NO_HEADER)
    if len(found) > 1:
        raise PricesError(f"The sheets {listed([each.title for each, _ in found])} all hold dates. Set `sheet` to one.")
    sheet, (above, headers) = found[0]
    # As CSV, the cells take a tenth of the memory that they would as Python's strings.
    writer = csv.writer(text := StringIO())
    writer.writerow(range(len(headers)))
    writer.writerows(row[: len(headers)] for row in islice(_rows(sheet), above, None))
    return _cells(pl.read_csv(text.getvalue().encode(), infer_schema=False), headers, above + 1)


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, at which openpyxl would stop.
    return ([_cell_text(cell) for cell in row] for row in sheet.iter_rows())


def _cell_text(cell: Any) -> str:
    """Excel stores the symbol 000001 as 1, with the format 000000."""
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)


def _cells(table: pl.DataFrame, headers: Sequence[str], first_row: int, separator: str = "") -> Cells:
    columns = [str(at) for at in range(table.width)]
    return Cells(
        table.rename(dict(zip(table.columns, columns, strict=True))),
        dict(zip(columns, headers, strict=True)),
        pl.int_range(first_row, first_row + table.height, dtype=pl.UInt32, eager=True),
        separator,
    )
