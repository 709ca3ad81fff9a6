"""Splits a slash command's text into words and key=value pairs, whichever quotes the keyboard chose."""

import re
from dataclasses import dataclass

# Quotes group words only at the start of a word or value, so JSON and an apostrophe keep theirs.
_WORD = re.compile(
    r"""
    (?: (?P<key> [\w.-]+ ) = )?+
    (?: ["“”„] (?P<double> .*? ) ["“”]
      | ['‘’]  (?P<single> .*? ) ['‘’]
      | (?P<bare> \[.*?\] | \{.*?\} | (?!["“”„'‘’]) \S* )
    )
    (?: \s+ | \Z )
    """,
    re.VERBOSE | re.DOTALL,
)


class BadCommand(Exception):
    """Its argument is a key of the wording."""


@dataclass(frozen=True)
class CommandText:
    words: list[str]
    options: dict[str, str]


def parse(text: str) -> CommandText:
    parsed, rest = CommandText([], {}), text.strip()
    while rest:
        if not (word := _WORD.match(rest)):
            raise BadCommand("command.open_quote")
        value = word["double"] or word["single"] or word["bare"] or ""
        if word["key"] in parsed.options:
            raise BadCommand("command.given_twice")
        if word["key"]:
            parsed.options[word["key"]] = value
        else:
            parsed.words.append(value.strip("`"))  # an ID copied from a card may bring its backticks
        rest = rest[word.end() :]
    return parsed
