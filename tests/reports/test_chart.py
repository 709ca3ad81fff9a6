"""Drawing a backtest. A missing glyph is a warning from matplotlib, so here warnings fail."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import pytest
from matplotlib import font_manager

from axonx_bot.reports import chart
from axonx_bot.reports.backtest import Backtest
from axonx_bot.reports.chart import draw_chart

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PNG = b"\x89PNG"
ENGLISH = {"title": "Top 5", "equity": "Net value", "benchmark": "Benchmark", "drawdown": "Drawdown"}
CHINESE = {"title": "回测 Top 5", "equity": "净值", "benchmark": "基准", "drawdown": "回撤"}
DATES = tuple(date(2024, 1, 2) + timedelta(days) for days in range(3))
BACKTEST = Backtest(
    task_id="backtest#stock_backtest#one",
    top_n=5,
    start=DATES[0],
    end=DATES[-1],
    days=3,
    dates=DATES,
    equity=(1.0, 1.1, 0.99),
    drawdown=(0.0, 0.0, -0.1),
    benchmark=(1.0, 1.02, 1.01),
    benchmark_name="universe",
    net_return=-0.01,
    annual_return=None,
    volatility=None,
    max_drawdown=-0.1,
    net_sharpe=None,
    gross_sharpe=None,
    turnover=None,
    incomplete=False,
)


@pytest.fixture(scope="module")
def english():
    return draw_chart(BACKTEST, ENGLISH, ENGLISH)


@pytest.fixture
def cjk_font():
    if not any(name.startswith(chart.CJK_FONTS) for name in font_manager.FontManager().get_font_names()):
        pytest.skip("no CJK font is installed")


def test_the_benchmark_is_drawn_only_when_there_is_one(english):
    alone = draw_chart(replace(BACKTEST, benchmark=None, benchmark_name=None), ENGLISH, ENGLISH)
    assert alone.startswith(PNG)
    assert alone != english


def test_chinese_labels_use_a_font_installed_after_matplotlib_made_its_list(english, cjk_font, monkeypatch):
    manager = font_manager.fontManager
    monkeypatch.setattr(manager, "ttflist", [font for font in manager.ttflist if font.name == chart.LATIN_FONT])
    assert draw_chart(BACKTEST, CHINESE, ENGLISH) != english


def test_without_a_chinese_font_the_labels_are_english(english, monkeypatch):
    monkeypatch.setattr(chart, "CJK_FONTS", ())
    assert draw_chart(BACKTEST, CHINESE, ENGLISH) == english


def test_dollar_signs_in_a_label_are_not_mathematics():
    labels = dict.fromkeys(ENGLISH, r"$\nonsense{$")
    assert draw_chart(BACKTEST, labels, labels).startswith(PNG)


def test_a_backtest_of_one_day_can_be_drawn():
    one_day = replace(BACKTEST, dates=DATES[:1], equity=(1.0,), drawdown=(0.0,), benchmark=None)
    assert draw_chart(one_day, ENGLISH, ENGLISH).startswith(PNG)


def test_threads_draw_the_same_picture(english):
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: draw_chart(BACKTEST, ENGLISH, ENGLISH), range(3))) == {english}
