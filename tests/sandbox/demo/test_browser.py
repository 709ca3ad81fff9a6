"""The demo as a newcomer meets it, in headless Chromium."""

import re
import shutil
from hashlib import sha256

import pytest
from playwright.sync_api import expect, sync_playwright

from axonx_bot.sandbox.demo.sample import sample_prices

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
PHONE = {"width": 360, "height": 640}
MARKUP = "<img src=x onerror=alert(1)> &amp; <b>"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="there is no Chromium on PATH")]


@pytest.mark.timeout(400)
def test_the_tour(start_demo):
    demo = start_demo()
    url = demo.ready()
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS)
        page = browser.new_page(timezone_id="Asia/Shanghai")
        page.set_default_timeout(90_000)
        faults, requested = [], []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url)

        _go_from_the_sample_to_a_verdict(page)
        _approve_an_experiment(page)
        _attach_a_file(page)
        _stop_an_answer(page)
        _edit_a_backtest(page)
        _read_the_ranking(page)
        page.set_viewport_size(PHONE)
        _use_the_forms(page)
        assert faults == []
        assert all(address.removeprefix("blob:").startswith(url.partition("#")[0]) for address in requested)

        demo.assert_stops_cleanly(whole_group=True)
        expect(page.get_by_role("alert")).to_contain_text("The demo has stopped")


def _press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def _reply(page, text):
    page.get_by_label("Reply", exact=True).fill(text)
    page.keyboard.press("Enter")


def _stop_an_answer(page):
    thread = page.locator("#thread")
    expect(page.locator("#about")).to_contain_text("The model is a script")
    _press(page, "What can I run here?")
    expect(thread).to_contain_text("What can I run here?")
    _reply(page, MARKUP)
    expect(thread.locator("article", has_text=MARKUP)).to_contain_text("👀")
    page.locator("#stop").click()
    expect(thread).to_contain_text("Stopped")


def _edit_a_backtest(page):
    thread, draft = page.locator("#thread"), page.get_by_label("Reply", exact=True)
    draft.fill("half a thought")
    _press(page, "Backtest the signal over 250 days")
    expect(thread).to_contain_text("Approval needed")
    expect(draft).to_have_value("")
    page.go_back()
    page.reload()
    expect(draft).to_have_value("half a thought")
    page.go_forward()

    expect(thread.locator("time")).to_have_text(re.compile(r"^tomorrow \d+:\d\d"))
    _press(page, "Approve")
    expect(thread).to_contain_text("Only visible to you")
    _press(page, "Edit")
    page.locator("[name=days]").fill("1")
    _press(page, "Save")
    expect(page.locator("[name=days] ~ .error")).to_contain_text("2")
    page.locator("[name=days]").fill("60")
    _press(page, "Save")
    expect(thread).to_contain_text("days: 60")
    _press(page, "Switch to Bob")
    expect(thread).not_to_contain_text("Only visible to you")


def _go_from_the_sample_to_a_verdict(page):
    thread = page.locator("#thread")
    page.locator("#suggestions button").first.click()
    expect(thread).to_contain_text(sha256(sample_prices()).hexdigest())
    _press(page, "Switch to Bob")
    _press(page, "Approve")
    page.get_by_role("button", name="Alice").click()
    expect(thread).to_contain_text("Its verdict is supported, after 1 try. The prices are made up")
    expect(thread).to_contain_text("file=attachment:made-up-prices.csv sha256:")
    expect(thread).to_contain_text("50 stocks")
    expect(thread.locator("img")).not_to_have_js_property("naturalWidth", 0)
    _press(page, "Close the thread")


def _attach_a_file(page):
    composer, own = page.locator("#to-channel"), b"date,A,B\n2020-03-12,1,2\n2020-03-13,2,3\n"
    _press(page, "Attach the made-up sample")
    expect(composer).to_contain_text("made-up-prices.csv")
    _press(page, "Remove the file")
    expect(composer).not_to_contain_text("made-up-prices.csv")
    with page.expect_file_chooser() as choosing:
        composer.get_by_role("button", name="Attach").click()
    choosing.value.set_files({"name": "我的 50% #1.csv", "mimeType": "text/csv", "buffer": own})
    _press(page, "Try short-term reversal on these prices")
    expect(page.locator("#thread")).to_contain_text(
        re.compile(f"我的 50% #1.csv · .* · SHA-256 {sha256(own).hexdigest()}")
    )
    expect(composer).not_to_contain_text("#1.csv")


def _approve_an_experiment(page):
    _press(page, "Train a model and rank holding periods of 1, 2, 5 and 10 days")
    _press(page, "Switch to Bob")
    expect(page.locator("[data-place=direct] .unread")).to_have_text("2")
    _press(page, "App Home")
    page.locator("#home").get_by_role("link", name="Open the thread").click()
    page.reload()
    page.locator("#thread .linked").get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Alice").click()


def _read_the_ranking(page):
    thread = page.locator("#thread")
    page.locator("#channel article", has_text="holding periods").locator(".replies").click()
    expect(thread).to_contain_text("do not trade it")
    heading, *rows = (row.split("\t") for row in thread.get_by_role("row").all_inner_texts())
    ranking = [dict(zip(heading, row, strict=True)) for row in rows]
    assert sorted(int(run["holding_days"]) for run in ranking) == [1, 2, 5, 10]
    best = max(ranking, key=lambda run: float(run["Net Sharpe"]))
    expect(thread).to_contain_text(f"Holding for {best['holding_days']} days did best: {best['Net return']} after")
    expect(thread.locator("img")).not_to_have_js_property("naturalWidth", 0)


def _use_the_forms(page):
    _reply(page, "/axonx tasks")
    expect(page.locator("#channel article", has_text="Succeeded")).to_be_in_viewport()
    _press(page, "/axonx submit")
    page.locator("select[name=task]").select_option("train")
    _press(page, "Next")
    page.locator("select[name=model]").select_option("mlp")
    _press(page, "Ask for approval")
    page.locator("#channel article", has_text="asks to").get_by_role("button", name="1 reply").click()
    expect(page.locator("#thread")).to_contain_text('model: "mlp"')
    _press(page, "Edit")
    expect(page.locator("select[name=model]")).to_have_value("mlp")
    page.locator("#modal-body .field").last.scroll_into_view_if_needed()
    expect(page.locator("#modal-body")).not_to_have_js_property("scrollTop", 0)
    page.keyboard.press("Escape")
    _press(page, "Edit")
    expect(page.locator("#modal-body > *").first).to_be_in_viewport(ratio=1)
    page.keyboard.press("Escape")
    _press(page, "App Home")
    expect(page.locator("#home")).to_contain_text("Waiting for your approval")
    _press(page, "Direct message")
    _press(page, "What has run so far?")
    expect(page.locator("#thread").get_by_role("cell", name="succeeded").first).to_be_visible()
    assert (
        page.evaluate("[document.documentElement.scrollWidth, document.getElementById('thread').scrollWidth]")
        == [PHONE["width"]] * 2
    )
