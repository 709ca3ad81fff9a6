"""Turns Slack's two kinds of markup into nodes for the page. A node is a string, or [tag, properties, *children].

No HTML is ever written: the page makes elements from the tags here, and sets each string as text.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

type Node = str | list[Any]

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_KEPT_TAGS = {"p", "strong", "em", "s", "ul", "ol", "li", "blockquote", "hr", "thead", "tbody", "tr", "th", "td"}
_STYLED = re.compile(
    r"""( (?s:```.*?```) | `[^`\n]+` | <[^<>\n]+> | ^(?:&gt;|>).*\n?
        | (?<!\w)\*[^*\n]+\*(?!\w) | (?<!\w)_[^\n]+?_(?!\w) | (?<!\w)~[^~\n]+~(?!\w) )""",
    re.VERBOSE | re.MULTILINE,
)
_STYLE_TAGS = {"*": "strong", "_": "em", "~": "s"}
_DATE = re.compile(r"!date\^(\d+)\^([^^]+)")
_PERMALINK = re.compile(r"https://local\.slack\.invalid/archives/(\w+)/p(\d+)(\d{6})(?:\?|$)")


def node(tag: str, style: str, *children: Node, **properties: object) -> Node:
    return [tag, {"className": style, **properties}, *children]


def table(*rows: Node) -> Node:
    """In a frame of its own, which scrolls when the table is wider than the message."""
    return node("div", "table", node("table", "", *rows))


@dataclass(frozen=True)
class Markup:
    """Text as one person sees it."""

    names: Mapping[str, str]
    user: str
    places: Mapping[str, str]
    """The page's name for each conversation that this person can open, by its ID."""

    def mrkdwn(self, text: str) -> Node:
        """Slack's own markup, which the bot's wording and people's messages use."""
        parts = enumerate(_STYLED.split(text))
        return node("span", "text", *(self._styled(part) if at % 2 else _unescape(part) for at, part in parts))

    def markdown(self, text: str) -> Node:
        return node("div", "markdown", self._tree(SyntaxTreeNode(_MARKDOWN.parse(text))))

    def mention(self, sign: str, id: str) -> Node:
        return node("span", "mention me" if id == self.user else "mention", sign + self.names.get(id, id))

    def link(self, address: str, *label: Node, style: str = "") -> Node:
        """A link to a message stays in the page, a web link opens a tab, and any other kind keeps only its words."""
        if permalink := _PERMALINK.match(address):
            if permalink[1] not in self.places:
                return node("a", f"closed {style}", *label, href="")
            ts = f"{permalink[2]}.{permalink[3]}"
            thread = parse_qs(urlsplit(address).query).get("thread_ts", [ts])[0]
            where = {"user": self.user, "place": self.places[permalink[1]], "thread": thread, "at": ts}
            return node("a", f"inside {style}", *label, href=f"?{urlencode(where)}")
        if address.startswith(("http://", "https://")):
            return node("a", style, *label, href=address, title=address, target="_blank", rel="noopener noreferrer")
        return node("span", "", *label)

    def _styled(self, part: str) -> Node:
        if part.startswith("```"):
            return node("pre", "", _unescape(part[3:-3].strip("\n")))
        if part.startswith("`"):
            return node("code", "", _unescape(part[1:-1]))
        if part.startswith(("&gt;", ">")):
            return node("blockquote", "", self.mrkdwn(re.sub("^(&gt;|>) ?", "", part).rstrip("\n")))
        if part[0] in _STYLE_TAGS:
            return node(_STYLE_TAGS[part[0]], "", self.mrkdwn(part[1:-1]))
        target, _, label = _unescape(part[1:-1]).partition("|")
        if date := _DATE.match(target):
            # Only the browser knows its reader's language and clock.
            return node("time", "", title=label, dataset={"seconds": date[1], "format": date[2]})
        if target.startswith("!"):
            return self.mention("@", target[1:].removeprefix("subteam^"))
        if target.startswith(("@", "#")):
            return self.mention(target[0], target[1:])
        return self.link(target, label or target)

    def _tree(self, tree: SyntaxTreeNode) -> Node:
        children = map(self._tree, tree.children)
        match tree.type:
            case "text":
                return tree.content
            case "softbreak" | "hardbreak":
                return node("br", "")
            case "code_inline":
                return node("code", "", tree.content)
            case "fence" | "code_block":
                return node("pre", "", tree.content.rstrip("\n"))
            case "heading":
                return node("h3", "", *children)
            case "link":
                return self.link(str(tree.attrs["href"]), *children)
            case "table":
                return table(*children)
        # An image keeps only its words, since the page loads nothing from elsewhere.
        return node(tree.tag if not tree.is_root and tree.tag in _KEPT_TAGS else "span", "", *children)


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
