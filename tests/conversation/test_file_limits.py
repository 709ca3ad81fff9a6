"""What reading a file may cost, and whose share it comes from."""

from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
from openpyxl import Workbook

from axonx_bot.conversation import attachments
from axonx_bot.conversation.file_readers import as_sheets
from axonx_bot.store.inbox import File
from axonx_bot.wording import Words


def long_workbook():
    """A workbook that is written row by row does not state the size of its sheets."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in range(5000):
        sheet.append([row])
    book.save(saved := BytesIO())
    return saved.getvalue()


def test_a_sheet_is_opened_once(monkeypatch):
    data, opened, open_part = long_workbook(), [], ZipFile.open
    monkeypatch.setattr(ZipFile, "open", lambda zip, name, *rest: opened.append(name) or open_part(zip, name, *rest))

    assert "left out" in as_sheets(data, 10**6).text
    assert opened.count("xl/worksheets/sheet1.xml") == 1


@pytest.mark.parametrize(("language", "cause"), [("en", "took over 0.01 seconds"), ("zh", "读取超过 0.01 秒")])
async def test_a_file_that_runs_out_of_time_is_not_called_damaged(tmp_path, monkeypatch, language, cause):
    async def save(file, limit, path, only_start):
        path.write_bytes(long_workbook())
        return file

    monkeypatch.setattr(attachments, "READ_SECONDS", 0.01)
    reader = attachments.Attachments(SimpleNamespace(save=save), tmp_path)

    [read] = await reader.read([File("F1", "long.xlsx", "", 0, "", False)], 1000)

    assert cause in read.remark(Words(language))
    assert Words(language)("file.still_input") in replace(read, reference="attachment:a").remark(Words(language))
