"""Draws named series as a PNG. It is safe to call from several threads, and a call takes a few tenths of a second."""

import io
import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal, cast

from axonx_bot.support.slots import FairSemaphore
from axonx_bot.support.text import shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LATIN_FONT = "DejaVu Sans"
CJK_FONTS = ("Noto Sans CJK", "Noto Sans SC", "PingFang", "Microsoft YaHei", "WenQuanYi")
LINE_TICKS, BAR_TICKS = 6, 30
GREY, RED = "#868686", "#c0392b"
COLOURS = ("#1264a3", "#e8912d", "#2e8b57", "#8e44ad", RED, "#17a2b8", "#8c564b", "#e377c2", "#9a9a22", "#333333")

# Matplotlib is not thread-safe, even across separate figures.
_drawing = threading.Lock()
DRAWING_TURNS = FairSemaphore(1)
"""A coroutine waits here before it draws, since waiting at the lock would hold one of the few shared threads."""

type Series = Mapping[str, Sequence[float | None]]
"""Each name has one value for each of the chart's `x`. None leaves a gap."""


@dataclass(frozen=True)
class Chart:
    title: str
    x: Sequence[date] | Sequence[float] | Sequence[str]
    """A line puts dates and numbers to scale. Text, and all bars, are evenly spaced in the order given."""
    series: Series
    kind: Literal["line", "bar"] = "line"
    x_label: str = ""
    dashed: Series = field(default_factory=dict)
    """These are grey lines to measure the others by, such as a benchmark."""
    right: Series = field(default_factory=dict)
    """These lines have a scale of their own."""
    below: Series = field(default_factory=dict)
    """These are shaded in a panel of their own, in percent, as a drawdown is."""
    shaded_from: tuple[date, str] | None = None
    """On a line over dates, this is the first day of a last part that is set apart, and that part's name."""

    @property
    def texts(self) -> list[str]:
        names = [*self.series, *self.dashed, *self.right, *self.below, *(self.shaded_from or ())[1:]]
        return [self.title, self.x_label, *names, *(value for value in self.x if isinstance(value, str))]


def draw_chart(chart: Chart, fallback: Chart | None = None) -> bytes:
    """`fallback`, the same chart in English, is drawn if no installed font has this one's characters."""
    with _drawing:
        for choice in filter(None, (chart, fallback)):
            if fonts := _fonts_for(choice.texts):
                return _draw(choice, fonts)
        return _draw(fallback or chart, [LATIN_FONT])


def _fonts_for(texts: Iterable[str]) -> list[str] | None:
    """Gives installed font families that between them have every character, or None."""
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


def _draw(chart: Chart, fonts: list[str]) -> bytes:
    # Importing matplotlib takes most of a second, which start-up should not pay.
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    text = {"fontfamily": fonts, "parse_math": False}
    figure = Figure(figsize=(9, 5.4), dpi=140, layout="constrained")
    heights = (5, 2) if chart.below else (1,)
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)[:, 0]
    above, lowest = panels[0], panels[-1]
    above.set_title(shorten(chart.title, 90), loc="left", **text)
    lowest.set_xlabel(shorten(chart.x_label, 90), **text)
    x = _place_x(lowest, chart, text)

    colours = cycle(COLOURS)
    drawn: list[Any] = []
    for index, values in enumerate(chart.series.values()):
        if chart.kind == "bar":
            width = 0.8 / len(chart.series)
            middles = [place - 0.4 + width * (index + 0.5) for place in x]
            drawn.append(above.bar(middles, _numbers(values), width, color=next(colours)))
        else:
            drawn += _line(above, x, values, color=next(colours), linewidth=1.8 if index == 0 else 1.3, zorder=3)
    for values in chart.dashed.values():
        drawn += _line(above, x, values, color=GREY, linewidth=1.3, linestyle="--")
    if chart.right:
        right = above.twinx()
        right.spines[["top", "left"]].set_visible(False)
        right.set_ylabel(shorten(", ".join(chart.right), 60), **text)
        for values in chart.right.values():
            drawn += _line(right, x, values, color=next(colours), linewidth=1.3, linestyle="-.")
    for name, values in chart.below.items():
        lowest.fill_between(x, _numbers(values), 0, color=RED, alpha=0.25, linewidth=0)
        _line(lowest, x, values, color=RED, linewidth=1)
        lowest.set_ylabel(name, **text)
        lowest.yaxis.set_major_formatter(PercentFormatter(xmax=1))

    if chart.shaded_from:
        start, name = cast(tuple[Any, str], chart.shaded_from)
        above.axvspan(start, x[-1], color=GREY, alpha=0.12, linewidth=0)
        above.axvline(start, color=GREY, linewidth=1.3)
        above.text(start, 0.98, f" {name}", transform=above.get_xaxis_transform(), va="top", **text)

    names = [shorten(name, 50) for name in (*chart.series, *chart.dashed, *chart.right)]
    columns = max(1, 90 // (max(map(len, names), default=0) + 8))
    for entry in figure.legend(drawn, names, frameon=False, loc="outside lower center", ncols=columns).get_texts():
        entry.set(**text)
    for axes in panels:
        axes.grid(color="#e8e8e8", axis="y" if chart.kind == "bar" else "both")
        axes.set_axisbelow(True)
        axes.margins(x=0.01)
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _place_x(axes: "Axes", chart: Chart, text: Mapping[str, Any]) -> Sequence[Any]:
    """Labels the x axis, and gives each point's place on it."""
    is_line = chart.kind == "line"
    if is_line and all(isinstance(value, int | float) for value in chart.x):
        return chart.x
    to_scale = is_line and all(isinstance(value, date) for value in chart.x)
    places: Sequence[Any] = chart.x if to_scale else range(len(chart.x))
    step = max(1, math.ceil(len(places) / (LINE_TICKS if is_line else BAR_TICKS)))
    # Dates in digits read the same in every language.
    labels = [shorten(str(value), 24) for value in chart.x[::step]]
    crowded = len(labels) * max(map(len, labels), default=0) > 80
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(places[::step], labels, **text, **slant)
    return places


def _line(axes: "Axes", x: Sequence[Any], values: Sequence[float | None], **style: Any) -> list[Any]:
    # A line through one point draws nothing, so short series mark their points.
    return axes.plot(x, _numbers(values), marker="o" if len(x) <= 24 else "", markersize=3.5, **style)


def _numbers(values: Sequence[float | None]) -> list[float]:
    return [value if value is not None and math.isfinite(value) else math.nan for value in values]
