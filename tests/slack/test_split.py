"""The splitter, with markdown-it as the judge of what is a fence and what is a table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from axonx_bot.sandbox.slack.block_kit import message_blocks
from axonx_bot.slack.output.split import PAGE_BYTES, split

MARKDOWN = MarkdownIt("commonmark").enable("table")
LIMIT = 200

words = st.text("ab 因子。📈", min_size=1, max_size=12).map(lambda text: f"w{text}w")
code_lines = words | st.sampled_from(["", "# comment", "| a | b |", "|---|---|", "    ```", "``", "~~", "``` not yet"])


@st.composite
def fences(draw):
    marker = draw(st.sampled_from(["```", "````", "~~~"]))
    inner = {"```": "~~~", "````": "```", "~~~": "```"}[marker]
    body = draw(st.lists(code_lines | st.just(inner), min_size=1, max_size=30))
    lines = [
        marker + draw(st.sampled_from(["", "python"])),
        *body,
        marker + draw(st.sampled_from(["", marker[0], " "])),
    ]
    lead, indent = draw(st.sampled_from([([], ""), (["1. item"], "   "), (["- outer", "  - inner"], "    ")]))
    return "\n".join([*lead, *(indent + line for line in lines), "", "after"])


@st.composite
def tables(draw):
    rule = draw(st.sampled_from(["|---|---|", "| :-- | --: |", "--- | ---"]))
    rows = draw(st.lists(st.tuples(words, words), min_size=1, max_size=15))
    return "\n".join(["| name | IC |", rule, *(f"| {left} | {right} |" for left, right in rows)])


paragraphs = st.lists(words, min_size=1, max_size=25).map(" ".join)
documents = st.lists(paragraphs | words.map("## {}".format) | fences() | tables(), max_size=6).map("\n\n".join)


def meaning(*pages):
    """The lines of code with their language, the rows with their header, and the characters of all else."""
    code, rows, prose = [], [], ""
    for page in pages:
        part, header = None, []
        for token in MARKDOWN.parse(page):
            assert token.type != "code_block"
            if token.type == "fence":
                code += [(token.info, line) for line in token.content.split("\n")[:-1]]
            elif token.type in ("thead_open", "tbody_open", "table_close"):
                part, header = token.type, [] if token.type == "thead_open" else header
            elif token.type == "inline" and part == "thead_open":
                header.append(token.content)
            elif token.type == "inline" and part == "tbody_open":
                rows.append((tuple(header), token.content))
            elif token.type == "inline":
                prose += "".join(token.content.split())
    return code, rows, prose


@given(documents, st.sampled_from(["\n", "\r\n"]))
@settings(max_examples=150, deadline=None)
def test_pages_read_as_the_whole_did(document, newline):
    document = document.replace("\n", newline)
    pages = split(document, LIMIT)
    assert all(len(page.encode()) <= LIMIT for page in pages)
    assert meaning(*pages) == meaning(document)


@given(st.lists(st.sampled_from(["```", "~~~", "\n", "|", "-", " ", "#", "a", "因", "📈" * 9, "x" * 50]), max_size=80))
@settings(max_examples=300, deadline=None)
def test_any_text_fits_and_loses_no_character(parts):
    text = "".join(parts)
    pages = split(text, 60)
    assert all(page.strip() and len(page.encode()) <= 60 for page in pages)
    shown = iter("".join(pages))
    assert all(char in shown for char in text if char not in " \n-`~")


@pytest.mark.parametrize("unit", ["```sql\nselect 1\nfrom t\n```", "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |"])
def test_a_fence_or_table_that_fits_a_page_is_not_divided(unit):
    assert split(f"{'x' * 180}\n{unit}", LIMIT) == ["x" * 180, unit]


def test_a_fence_that_is_still_being_written_stays_open_on_its_last_page():
    assert split("```py\n" + "\n".join(["a" * 80] * 3), LIMIT) == [
        f"```py\n{'a' * 80}\n{'a' * 80}\n```",
        f"```py\n{'a' * 80}",
    ]


def test_a_long_line_is_cut_after_a_sentence():
    pages = split("因子表现稳定。" * 1000)
    assert [len(page.encode()) for page in pages] == [7980, 7980, 5040]


@pytest.mark.parametrize("section", ["# Title\ntext", "Title\n--\ntext\n", "text\n\n***\n", "a|b\n-|-\n1|2\n\ntext\n"])
def test_many_small_sections_stay_within_slacks_fifty_blocks(section):
    for page in split("\n".join([section] * 200)):
        assert len(page.encode()) <= PAGE_BYTES
        message_blocks([{"type": "markdown", "text": page}])


def test_rules_in_a_row_become_one_except_in_a_fence():
    assert split("a\n\n" + "---\n\n* * *\n___\n" * 800 + "\nb\n\n---\nc") == ["a\n\n---\n\nb\n\n---\nc"]
    assert split("```\n---\n---\n```") == ["```\n---\n---\n```"]
