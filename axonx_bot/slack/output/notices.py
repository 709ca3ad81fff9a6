"""Draws a notice."""

from axonx_bot.slack.output import blocks
from axonx_bot.slack.output.blocks import Drawing
from axonx_bot.slack.output.buttons import labelled
from axonx_bot.store.outbox import Notice


def draw_notice(notice: Notice) -> Drawing:
    text = " ".join([*map(blocks.mention, notice.mention), blocks.escape(notice.text)])
    drawn = [blocks.plain(notice.text) if notice.is_plain else blocks.markup(text)]
    if notice.detail:
        drawn += [blocks.preformatted(piece) for piece in blocks.pieces(notice.detail)[:3]]
    if notice.table:
        drawn.append(blocks.table(notice.table))
    if notice.link:
        drawn.append(blocks.small_link(*notice.link))
    if notice.buttons:
        drawn.append({"type": "actions", "elements": [labelled(*button) for button in notice.buttons]})
    return blocks.fallback(notice.text) if notice.is_plain else text, drawn
