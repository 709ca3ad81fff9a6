"""Which files the model gets, and what it gets of each."""

import struct
import zlib
from io import BytesIO

import pytest
from matplotlib.figure import Figure
from pypdf import PdfWriter

from axonx_bot.conversation.attachments import Attachment
from axonx_bot.conversation.file_readers import as_jpeg, as_pages, as_text
from axonx_bot.store.inbox import File
from axonx_bot.wording import Words
from tests.conversation.helpers import prompts, said
from tests.conversation.test_workbooks import workbook
from tests.world import ALICE, BOB

BOOK = "代码,名称,权重\r\n600000,浦发银行,0.0417\r\n"
LOG = "错误：找不到行情文件\n" * 10
ERRORS = "The prices for the day could not be found in the table.\n" * 9 + "错误\n"
KOREAN = "종목,이름,비중\n005930,삼성전자,0.04\n000660,하이닉스,0.02\n"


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
    ("data", "typed"),
    [
        (BOOK.encode("utf-16"), BOOK),
        (BOOK.encode("utf-8-sig"), BOOK),
        (KOREAN.encode("cp949"), KOREAN),
        (LOG.encode()[:-2], LOG[:-2] + "\ufffd"),
        (LOG.encode() + b"\xff" + LOG.encode(), f"{LOG}\ufffd{LOG}"),
        ((ERRORS + "\0" + ERRORS).encode().replace(b"\0", b"\xe9"), f"{ERRORS}\ufffd{ERRORS}"),
        (b"step\n" * 50_000 + LOG.encode(), "step\n" * 50_000 + LOG),
        (b"\x1b[1;31mERROR\x1b[0m no data\n", "ERROR no data\n"),
        (b"", ""),
    ],
    ids=["utf-16", "bom", "korean", "cut", "bad byte", "bad byte among few", "late chinese", "coloured", "empty"],
)
def test_text_is_read_as_it_was_typed_with_no_remark(data, typed):
    reading = as_text(data)
    assert (reading.text, reading.problem, reading.doubt) == (typed.replace("\r\n", "\n"), "", "")


@pytest.mark.parametrize(
    ("typed", "encoding"),
    [
        (BOOK, "gbk"),
        (LOG, "gbk"),
        ("コード,銘柄,比率\n7203,トヨタ自動車,0.04\n", "euc-jp"),
        ("код,название,вес\nSBER,Сбербанк,0.04\nGAZP,Газпром,0.02\n", "cp1251"),
        ("Ошибка: файл с котировками не найден\n", "koi8-r"),
        ("name,fee\r\nCrème SA,£5\r\n", "cp1252"),
        ("Müller,5 €\n", "cp1252"),
    ],
)
def test_a_short_file_in_an_older_encoding_is_read_as_it_was_typed(typed, encoding):
    assert as_text(typed.encode(encoding)).text == typed.replace("\r\n", "\n")


def test_a_guess_at_the_encoding_is_told():
    file = File("F1", "run.log", "text/plain", 0, "", False)
    attachment = Attachment(file, as_text("Müller,5 €\n".encode("cp1252")))
    assert "a guess" in attachment.tagged
    assert f"run.log: I had to guess its encoding, {attachment.reading.encoding}, so" in attachment.remark(Words("en"))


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
