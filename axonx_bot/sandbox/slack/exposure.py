"""Finds whom a message would notify and what it would make Slack fetch. Where Slack is unclear, assume that it does."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from .wire import Json, nodes

_MENTION = re.compile(r"<(?:@([UW][A-Z0-9]+)|!subteam\^(\w+)|!(here|channel|everyone))(?:\|[^<>]*)?>")
_BARE_BROADCAST = re.compile(r"(?<!\w)@(here|channel|everyone)\b", re.ASCII)
_URL = re.compile(r"https?://[^\s<>|)\]]+")
_MARKDOWN = MarkdownIt()


def mentions(text: str, blocks: list[Json], *, link_names: bool) -> Iterator[str]:
    yield from _mentions_in(text, bare=link_names)
    for _, node in nodes(blocks):
        match node.get("type"):
            case "mrkdwn":
                yield from _mentions_in(node["text"], bare=not node.get("verbatim"))
            case "markdown":
                yield from _mentions_in(node["text"], bare=False)
            case "user" | "usergroup" | "broadcast":
                yield node.get("user_id") or node.get("usergroup_id") or node["range"]


def images(blocks: list[Json]) -> Iterator[str]:
    for _, node in nodes(blocks):
        if node.get("type") == "image" and "image_url" in node:
            yield node["image_url"]
        elif node.get("type") == "markdown" and "![" in node["text"]:
            for token in _MARKDOWN.parse(node["text"]):
                yield from (str(child.attrs["src"]) for child in token.children or () if child.type == "image")


def links(text: str, blocks: list[Json]) -> Iterator[str]:
    yield from _URL.findall(text)
    for _, node in nodes(blocks):
        if node.get("type") in ("mrkdwn", "markdown"):
            yield from _URL.findall(node["text"])
        elif node.get("type") == "link":
            yield node["url"]


def _mentions_in(text: str, *, bare: bool) -> Iterator[str]:
    yield from ("".join(groups) for groups in _MENTION.findall(text))
    if bare:
        yield from _BARE_BROADCAST.findall(text)
