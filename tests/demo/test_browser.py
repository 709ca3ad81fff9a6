"""The demo as a newcomer meets it, in headless Chromium."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]
MARKUP = "<img src=x onerror=alert(1)> &amp; <b>"

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="there is no Chromium on PATH")]


@pytest.mark.timeout(400)
def test_the_tour(start_demo):
    demo = start_demo()
    url = demo.ready()
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER, args=FLAGS).new_page()
        page.set_default_timeout(90_000)
        faults, requested = [], []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(url)

        _approve_a_backtest(page)
        _use_the_forms(page)
        assert faults == []
        assert all(address.removeprefix("blob:").startswith(url.partition("#")[0]) for address in requested)

        demo.assert_stops_cleanly(whole_group=True)
        expect(page.get_by_role("alert")).to_contain_text("The demo has stopped")


def _press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def _approve_a_backtest(page):
    thread = page.locator("#thread")
    expect(page.locator("#about")).to_contain_text("The model is a script")
    _press(page, "What can I run here?")
    expect(thread.get_by_role("cell", name="stock_backtest")).to_be_visible()
    page.get_by_label("Reply", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    expect(thread).to_contain_text("I am a script")
    expect(thread.get_by_text(MARKUP)).to_be_visible()

    _press(page, "Backtest the signal over 250 days")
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
    _press(page, "Approve")

    expect(thread).to_contain_text("do not trade it")
    net_return = thread.get_by_role("row", name=re.compile(r"^Net return -?\d")).get_by_role("cell").last.inner_text()
    expect(thread).to_contain_text(f"it returned {net_return},")
    expect(thread.locator("img")).not_to_have_js_property("naturalWidth", 0)


def _use_the_forms(page):
    _press(page, "/axonx submit")
    page.locator("select[name=task]").select_option("train")
    _press(page, "Next")
    page.locator("select[name=model]").select_option("mlp")
    _press(page, "Ask for approval")
    page.locator("#channel article", has_text="asks to").get_by_role("button", name="1 reply").click()
    expect(page.locator("#thread")).to_contain_text('model: "mlp"')
    _press(page, "Edit")
    expect(page.locator("select[name=model]")).to_have_value("mlp")
    page.keyboard.press("Escape")
    _press(page, "/axonx tasks")
    expect(page.locator("#channel")).to_contain_text("Succeeded")
    _press(page, "App Home")
    expect(page.locator("#home")).to_contain_text("Waiting for your approval")
    _press(page, "Direct message")
    _press(page, "What has run so far?")
    expect(page.locator("#thread").get_by_role("cell", name="succeeded")).to_be_visible()
