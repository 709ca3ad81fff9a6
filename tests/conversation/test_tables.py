"""The model gets a long table's columns and a few rows, and any other text as it is."""

from io import BytesIO

import polars as pl
import pytest

from axonx_bot.conversation.file_readers import read_file
from tests.conversation.helpers import prompts, said
from tests.conversation.test_workbooks import workbook

ROWS = [("日期", "代码", "收盘"), *((f"2020-01-{1 + at % 28:02}", f"{at:06}", 10 + at / 4) for at in range(1000))]


def lines(separator):
    return "\r\n".join(separator.join(map(str, row)) for row in ROWS)


def read(tmp_path, name, data):
    (tmp_path / "file").write_bytes(data)
    return read_file(tmp_path / "file", name, len(data), 10**6)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("p.CSV", lines(",").encode("utf-8-sig")),
        ("p.csv", ("每日行情\r\n\r\n" + lines(";").replace(".", ",")).encode("gbk")),
        ("p.txt", lines("\t").encode("utf-16")),
        ("p.xlsx", workbook(ROWS, [["Read me"]])),
    ],
    ids=["bom", "title", "unicode text", "xlsx"],
)
def test_a_long_table_is_shown_by_its_first_rows(tmp_path, name, data):
    reading = read(tmp_path, name, data)
    assert all(text in reading.text for text in ("收盘", "000005", "left out")) and "000500" not in reading.text
    assert len(reading.text) < 600 and not reading.problem
    assert ("Read me" if name == "p.xlsx" else "000999") in reading.text


def test_a_table_of_thousands_of_columns_is_cut_in_width_too(tmp_path):
    rows = [["date", *(f"S{at}" for at in range(5000))], *[["2020-01-02", *["10.25"] * 5000]] * 30]
    text = read(tmp_path, "wide.csv", "\n".join(map(",".join, rows)).encode()).text
    assert text.startswith("date,S0,S1") and "S4999" in text and len(text) < 7000


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("weights.csv", "code,weight\n" + "600000,0.01\n" * 100),
        ("run.txt", "2020-01-02 10:00:00,123 | INFO | loaded the prices\n" * 300),
        ("notes.md", "Momentum, as we see it, has faded.\n" * 300),
    ],
    ids=["short table", "log", "prose"],
)
def test_a_short_table_and_any_other_text_are_read_whole(tmp_path, name, text):
    assert read(tmp_path, name, text.encode()).text == text


async def test_a_file_whose_encoding_is_a_guess_is_not_called_unread(bot):
    root = await bot.ask("look", files=[bot.slack.add_file("p.csv", "Müller,5 €\n".encode("cp1252"), "text/csv")])
    assert any(text.startswith("I may have misread what you attached.\np.csv: I had to") for text in said(bot, root))


async def test_parquet_is_read_and_a_file_from_elsewhere_is_not_offered_as_an_input(bot):
    pl.DataFrame(ROWS[1:], ROWS[0], orient="row").write_parquet(saved := BytesIO())
    files = [
        bot.slack.add_file("p.parquet", saved.getvalue(), "", stub=True),
        bot.slack.add_file("m.bin", b"\x80\0", ""),
    ]
    root = await bot.ask("look", files=files)
    assert "日期 (VARCHAR),代码 (VARCHAR),收盘 (DOUBLE)\n2020-01-01,000000,10.0\n" in prompts(bot)[0]
    assert "[1,000 rows in all, of 3 columns]" in prompts(bot)[0] and 'input="attachment:p.parquet"' in prompts(bot)[0]
    assert any("m.bin: skipped" in text and "A Task can still take it" in text for text in said(bot, root))

    link = f"https://example.slack.com/archives/{root.channel}/p{root.ts.replace('.', '')}"
    await bot.ask(f"use <{link}>")
    assert 'note="not of this thread' in prompts(bot)[1] and "input=" not in prompts(bot)[1]
