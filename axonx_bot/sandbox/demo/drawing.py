"""Turns Slack's blocks into a tree of nodes for the page. A node is a string, or [tag, attributes, *children].

No HTML is ever written: the page makes elements from the tags here, and sets each string as text.
"""

import re
from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from axonx_bot.sandbox.slack.wire import Json

type Node = str | list[Any]

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_STYLED = re.compile(r"(```.*?```|`[^`\n]+`|(?<!\w)\*[^*\n]+\*(?!\w)|<[^<>\n]+>)", re.DOTALL)
_KEPT_TAGS = {"p", "strong", "em", "s", "ul", "ol", "li", "blockquote", "hr"} | {
    *("table", "thead", "tbody", "tr", "th", "td")
}


def node(tag: str, style: str, *children: Node, **attributes: object) -> Node:
    return [tag, {"className": style, **attributes}, *children]


def draw_blocks(blocks: list[Json], names: Mapping[str, str]) -> list[Node]:
    return [_draw(block, names) for block in blocks]


def mrkdwn(text: str, names: Mapping[str, str]) -> Node:
    """Slack's own markup, which the bot's wording and people's messages use."""
    parts = _STYLED.split(text)
    return node("span", "text", *(_styled(part, names) if at % 2 else _unescape(part) for at, part in enumerate(parts)))


def _styled(part: str, names: Mapping[str, str]) -> Node:
    if part.startswith("```"):
        return node("pre", "", _unescape(part[3:-3].strip("\n")))
    if part.startswith("`"):
        return node("code", "", _unescape(part[1:-1]))
    if part.startswith("*"):
        return node("strong", "", mrkdwn(part[1:-1], names))
    target, _, label = part[1:-1].partition("|")
    if target.startswith(("@", "#")):
        return node("span", "mention", target[0] + names.get(target[1:], target[1:]))
    return _unescape(label or target)


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _markdown(tree: SyntaxTreeNode) -> Node:
    match tree.type:
        case "text":
            return tree.content
        case "softbreak" | "hardbreak":
            return node("br", "")
        case "code_inline":
            return node("code", "", tree.content)
        case "fence" | "code_block":
            return node("pre", "", tree.content.rstrip("\n"))
    children = map(_markdown, tree.children)
    if tree.type == "heading":
        return node("h3", "", *children)
    # A link or an image keeps only its words, since the page leads nowhere and loads nothing.
    return node(tree.tag if not tree.is_root and tree.tag in _KEPT_TAGS else "span", "", *children)


def _draw(part: Json, names: Mapping[str, str]) -> Node:
    def each(parts: list[Json | None]) -> list[Node]:
        return [_draw(one, names) for one in parts if one]

    match part["type"]:
        case "markdown":
            return node("div", "markdown", _markdown(SyntaxTreeNode(_MARKDOWN.parse(part["text"]))))
        case "mrkdwn":
            return mrkdwn(part["text"], names)
        case "section":
            return node("div", "section", *each([part.get("text"), *part.get("fields", []), part.get("accessory")]))
        case "header":
            return node("h3", "", part["text"]["text"])
        case "divider":
            return node("hr", "")
        case "rich_text_preformatted":
            return node("pre", "", *each(part["elements"]))
        case "button":
            return node("button", part.get("style", ""), part["text"]["text"], name=part["action_id"], type="button")
        case "table":
            heading, *rows = part["rows"]
            body = [node("tr", "", *(node("td", "", cell) for cell in each(row))) for row in rows]
            return node("table", "", node("tr", "", *(node("th", "", cell) for cell in each(heading))), *body)
        case "input":
            return _input(part)
    if "elements" in part:
        return node("div", part["type"], *each(part["elements"]))
    return node("span", "text", str(part.get("text", "")))


def _input(block: Json) -> Node:
    element, is_optional = block["element"], block.get("optional", False)
    common = {"name": block["block_id"], "required": not is_optional}
    if element["type"] == "static_select":
        chosen = element.get("initial_option")
        options = [
            node("option", "", option["text"]["text"], value=option["value"], selected=option == chosen)
            for option in element["options"]
        ]
        control = node("select", "", node("option", "", "Select…", value=""), *options, **common)
    else:
        tag, value = "textarea" if element.get("multiline") else "input", element.get("initial_value", "")
        control = node(tag, "", value=value, maxLength=element.get("max_length", 3000), **common)
    title = node("b", "", block["label"]["text"], node("small", "", " (optional)" * is_optional))
    hint = node("small", "", block.get("hint", {}).get("text", ""))
    return node("label", "field", title, control, hint, node("span", "error"))
