"""The memo as its reader meets it, in headless Chromium."""

import pytest
from playwright.async_api import async_playwright

from tests.features.strategies.common import ended
from tests.features.strategies.conftest import PRICES
from tests.features.tasks.helpers import command, files
from tests.sandbox.demo.test_browser import BROWSER, FLAGS, MARKUP, PHONE
from tests.world import ALICE, BOB

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="there is no Chromium on PATH")]
FORMULA = "If($close<Ref($close,5),1,0) * Ref($close,5) / $close * 2"


async def test_it_is_whole_loads_nothing_and_keeps_text_as_text(world, axonx, tmp_path):
    world.slack.add_user(BOB, f"Bob {MARKUP}")
    await world.start(approvals={"approvers": [BOB]})
    PRICES.rename({"close": MARKUP}).write_csv(axonx.workspace / "memo.csv")
    steps = [
        {"name": "data", "task": "import_prices", "inputs": {"file": "memo.csv", "columns": {"close": MARKUP}}},
        {"name": "test", "task": "formula_backtest", "sources": ["data"], "inputs": {"formula": FORMULA}},
    ]
    root, card = await world.propose("submit_plan", title="Memo", steps=steps)
    await ended(world, root, card, BOB)
    await command(world, "save 反转-5d R2", BOB)
    _, told = await world.use("use_strategy", name="反转-5d", action="memo", thread=root)
    memo = files(world, root)[-1]
    assert memo.name == "反转-5d-memo.html"
    (path := tmp_path / "memo.html").write_bytes(memo.data)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=BROWSER, args=FLAGS)
        page, faults, requested = await browser.new_page(viewport=PHONE), [], []
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: requested.append(request.url))
        await page.goto(path.as_uri())
        text, headings = await page.inner_text("body"), await page.locator("h2").all_inner_texts()
        widths = await page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert await page.locator("script, b, a, link").count() == 0
        assert await page.locator("tr", has_text="formula_backtest").last.locator("td").all_inner_texts() == [
            "formula_backtest",
            "Alice",
            f"Bob {MARKUP}",
        ]
        await browser.close()

    assert not faults and [url for url in requested if not url.startswith("data:")] == [path.as_uri()]
    assert headings == ["Verdict", "Tries", "Figures", "Data", "Recipe", "Approvers", "Limits"]
    assert len(widths) == 2 and all(widths)
    verdict = next(line for line in told.splitlines() if "t = " in line)
    assert verdict.replace("*", "")[2:] in text and text.count(FORMULA) == 2 and f"saved by Bob {MARKUP}" in text
    assert f'{{"close": "{MARKUP}"}}' in text and str(axonx.workspace) not in text and ALICE not in text

    await world.slack.command(ALICE, "/axonx", "memo R2")
    await world.until(lambda: [file.data for file in files(world, world.slack.channel("CRESEARCH")[-1])] == [memo.data])
