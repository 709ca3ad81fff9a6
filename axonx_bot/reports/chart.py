"""Draw a backtest as a PNG: equity and benchmark above, drawdown below. Safe to call from several threads."""

import io
import threading
from collections.abc import Iterable, Mapping

from axonx_bot.reports.backtest import Backtest

LATIN_FONT = "DejaVu Sans"
CJK_FONTS = ("Noto Sans CJK", "Noto Sans SC", "PingFang", "Microsoft YaHei", "WenQuanYi")
DATE_TICKS = 6
BLUE, GREY, RED = "#1264a3", "#868686", "#c0392b"

# Matplotlib is not thread-safe, even across separate figures.
_drawing = threading.Lock()


def draw_chart(backtest: Backtest, labels: Mapping[str, str], fallback: Mapping[str, str]) -> bytes:
    """Both mappings hold `title`, `equity`, `benchmark` and `drawdown`. `fallback` is used if no font has `labels`."""
    with _drawing:
        if fonts := _fonts_for(labels.values()):
            return _draw(backtest, labels, fonts)
        return _draw(backtest, fallback, [LATIN_FONT])


def _fonts_for(texts: Iterable[str]) -> list[str] | None:
    """Installed font families that between them have every character, or None."""
    from matplotlib import font_manager

    def lacking(family: str, characters: set[str]) -> set[str]:
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        return {character for character in characters if not font.get_char_index(ord(character))}

    needed = lacking(LATIN_FONT, set("".join(texts)) - {"\n"})
    if not needed:
        return [LATIN_FONT]
    # Matplotlib caches its list of fonts on disk, and never notices one that was installed later.
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        try:
            manager.addfont(path)
        except (OSError, RuntimeError):
            continue
    # The SC faces come first: the others draw some characters in their Japanese or traditional forms.
    installed = sorted(manager.get_font_names(), key=lambda name: (not name.endswith(" SC"), name))
    usable = (name for name in installed if name.startswith(CJK_FONTS) and not lacking(name, needed))
    return next(([LATIN_FONT, name] for name in usable), None)


def _draw(backtest: Backtest, labels: Mapping[str, str], fonts: list[str]) -> bytes:
    # Importing matplotlib takes most of a second, which start-up should not pay.
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    text = {"fontfamily": fonts, "parse_math": False}
    figure = Figure(figsize=(9, 5.4), dpi=140, layout="constrained")
    above, below = figure.subplots(2, 1, sharex=True, height_ratios=(5, 2))
    above.set_title(labels["title"], loc="left", **text)

    lines = above.plot(backtest.dates, backtest.equity, color=BLUE, linewidth=1.8, zorder=3)
    names = [labels["equity"]]
    if backtest.benchmark:
        lines += above.plot(backtest.dates, backtest.benchmark, color=GREY, linewidth=1.3, linestyle="--")
        names.append(labels["benchmark"])
    above.axhline(1, color=GREY, linewidth=0.6)
    legend = above.legend(lines, names, frameon=False, loc="best")
    for entry in legend.get_texts():
        entry.set(**text)

    below.fill_between(backtest.dates, backtest.drawdown, 0, color=RED, alpha=0.25, linewidth=0)
    below.plot(backtest.dates, backtest.drawdown, color=RED, linewidth=1)
    below.set_ylabel(labels["drawdown"], **text)
    below.yaxis.set_major_formatter(PercentFormatter(xmax=1))
    # Dates in digits read the same in every language.
    ticks = backtest.dates[:: len(backtest.dates) // DATE_TICKS + 1]
    below.set_xticks(ticks, [day.isoformat() for day in ticks])

    for axes in (above, below):
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
        axes.margins(x=0)
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
