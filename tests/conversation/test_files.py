"""Which files the model gets, and what it gets of each."""

import struct
import zlib
from datetime import datetime
from io import BytesIO

import pytest
from matplotlib.figure import Figure
from openpyxl import Workbook
from pypdf import PdfWriter

from axonx_bot.conversation.file_readers import as_jpeg, as_pages, as_sheets, as_text
from tests.conversation.helpers import prompts, said
from tests.world import ALICE, BOB

BOOK = "代码,名称,权重\r\n600000,浦发银行,0.0417\r\n"
LOG = "错误：找不到行情文件\n" * 10


def workbook(rows):
    book = Workbook()
    book.active.title = "weights"
    for row in rows:
        book.active.append(row)
    book.create_sheet("notes").append(["as of March"])
    book["notes"].sheet_state = "hidden"
    book.save(saved := BytesIO())
    return saved.getvalue()


def pdf(words, password=None):
    figure = Figure()
    figure.text(0.1, 0.5, words)
    figure.savefig(drawn := BytesIO(), format="pdf")
    writer = PdfWriter(clone_from=drawn)
    if password is not None:
        writer.encrypt(password, "owner")
    writer.write(saved := BytesIO())
    return saved.getvalue()


def thin_png(height):
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", 1, height, 1, 0, 0, 0, 0)),
        (b"IDAT", zlib.compress(bytes(2 * height), 1)),
        (b"IEND", b""),
    ]
    framed = (
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data)) for kind, data in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("data", "typed", "encoding"),
    [
        (BOOK.encode("gbk"), BOOK, "GB18030"),
        (BOOK.encode("utf-16"), BOOK, "UTF-16"),
        (BOOK.encode("utf-8-sig"), BOOK, "UTF-8-SIG"),
        ("name,fee\r\nCrème SA,£5\r\n".encode("cp1252"), "name,fee\r\nCrème SA,£5\r\n", "Windows-1252"),
        (LOG.encode() + b"\xff" + LOG.encode(), f"{LOG}\ufffd{LOG}", "utf-8"),
        (LOG.encode()[:-2], LOG[:-2] + "\ufffd", "utf-8"),
        (b"step\n" * 50_000 + LOG.encode(), "step\n" * 50_000 + LOG, "utf-8"),
        (b"\x1b[1;31mERROR\x1b[0m no data\n", "ERROR no data\n", "ascii"),
        (b"", "", "utf-8"),
    ],
    ids=["gbk", "utf-16", "bom", "western", "bad byte", "cut", "late chinese", "coloured", "empty"],
)
def test_text_is_read_as_it_was_typed(data, typed, encoding):
    reading = as_text(data, 10**6)
    assert (reading.text, reading.kind) == (typed.replace("\r\n", "\n"), f"text, decoded as {encoding}")


def test_a_workbook_gives_each_sheets_cells_and_a_long_one_its_first_whole_rows():
    rows = [["代码", "a,b"], [], ["000001", 0.0417, None, datetime(2026, 3, 2), "=B3*2"]]
    assert as_sheets(workbook(rows), 1000).text == (
        '[sheet weights]\n代码,"a,b"\n000001,0.0417,,2026-03-02,=B3*2\n\n[sheet notes, hidden]\nas of March\n'
    )
    long = as_sheets(workbook([[number] for number in range(1000, 2000)]), 24)
    assert long.text == "[sheet weights]\n1000\n1001\n[the rest is left out]\n[sheet notes, hidden]\nas of March\n"
    assert long.problem == "file.only_start"


def test_a_pdf_gives_its_text_or_the_reason_why_not():
    assert as_pages(pdf("IC is 0.05", password=""), 1000).text == "[page 1 of 1]\nIC is 0.05\n"
    assert as_pages(pdf("IC is 0.05", password="secret"), 1000).problem == "file.locked"
    assert as_pages(pdf(""), 1000).problem == "file.no_text"


def test_a_long_thin_image_is_refused_before_it_is_decoded():
    with pytest.raises(ValueError, match="1 by 49000000"):
        as_jpeg(thin_png(49_000_000))


async def test_files_are_read_from_the_threads_past_an_aside_and_a_forward_and_when_slack_is_slow(bot):
    slack = bot.slack
    files = [slack.add_file("book.xlsx", workbook([["rebalance"]]), ""), slack.add_file("a.bin", b"\x80\x00", "")]
    root = await slack.say(BOB, "last night's", files=files)
    slack.fail("download", 503, when=lambda args: args["file"] == files[0]["id"])
    await bot.ask("<@UBOT> what is wrong?", thread=root)
    assert "rebalance" in prompts(bot)[0] and "skipped, because it is not text" in prompts(bot)[0]
    assert said(bot, root) == ["OK."]

    await slack.say(ALICE, "<@UBOB> here", thread=root, files=[slack.add_file("note", pdf("IC is 0.05"), "")])
    forward = {
        "is_share": True,
        "is_msg_unfurl": True,
        "files": [slack.add_file("w.csv", BOOK.encode("gbk"), "text/csv")],
    }
    damaged = [slack.add_file("cut.xlsx", workbook([])[:500], ""), slack.add_file("cut.pdf", b"%PDF-1.7\n", "")]
    await bot.ask("and these?", thread=root, attachments=[forward], files=damaged)
    assert all(text in prompts(bot)[1] for text in ("IC is 0.05", "浦发银行", "decoded as GB18030"))
    assert "rebalance" not in prompts(bot)[1]
    notice = await bot.shown(root, "could not read all")
    assert notice.content.count("skipped, because it is damaged") == 2
