"""The page's server, and the command."""

import asyncio
import socket

import aiohttp
import pytest
from click.testing import CliRunner

from axonx_bot.cli import main
from axonx_bot.sandbox.demo.drawing import draw_blocks
from axonx_bot.sandbox.demo.page_server import Page
from axonx_bot.sandbox.model import ScriptedModel
from axonx_bot.sandbox.service import HOST, free_port
from axonx_bot.sandbox.slack import LocalSlack

ACT = "/api/act?user=UALICE&place=channel"
HELLO = {"do": "say", "text": "@AxonX hello", "thread": ""}


async def test_only_the_page_itself_can_act():
    async with LocalSlack() as slack, Page(slack, socket.create_server((HOST, 0)), is_scripted=True) as page:
        base, token = page.url.split("/#")
        own = {"X-Demo-Token": token, "Origin": base}
        async with aiohttp.ClientSession(base) as http:

            async def status(headers, body=HELLO):
                return (await http.post(ACT, json=body, headers=headers)).status

            assert await status({"Origin": base}) == 403
            assert await status(own | {"X-Demo-Token": "é"}) == 403
            assert await status(own | {"Origin": "http://other.invalid"}) == 403
            assert await status({"X-Demo-Token": token, "Host": "other.invalid"}) == 403
            assert (await http.get("/api/view?user=UALICE&place=channel")).status == 403
            for wrong in ([], HELLO | {"text": " "}, HELLO | {"thread": "1"}, {"do": "submit", "values": {}}):
                assert await status(own, wrong) == 400
            assert not slack.messages

            assert await status(own) == 200
            assert [message.text for message in slack.messages.values()] == ["<@UBOT> hello"]
            index = await http.get("/")
            assert "default-src 'none'" in index.headers["Content-Security-Policy"]
            assert token not in await index.text()


def test_a_models_html_links_and_images_become_text():
    text = "<script>a</script> [b](https://b.invalid) ![c](https://c.invalid/c.png)"

    def flatten(node):
        if isinstance(node, str):
            return node
        tag, attributes, *children = node
        assert tag in ("div", "span", "p") and attributes.keys() == {"className"}
        return "".join(map(flatten, children))

    assert flatten(draw_blocks([{"type": "markdown", "text": text}], {})[0]) == "<script>a</script> b c"


def test_a_taken_port_or_a_missing_key_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        busy = CliRunner().invoke(main, ["demo", "--port", str(port)])
    keyless = CliRunner().invoke(main, ["demo", "--real-model"])
    assert (busy.exit_code, keyless.exit_code) == (1, 1)
    assert busy.stderr == f"Error: --port: {port} is taken or not allowed; choose another, or leave it out\n"
    assert keyless.stderr == "Error: --real-model needs CLAUDE_CODE_API_KEY, in .env or the environment\n"


@pytest.mark.slow
async def test_real_model_takes_the_model_from_dotenv_and_nothing_else(start_demo, tmp_path):
    async with ScriptedModel() as model, LocalSlack() as their_slack:
        model.on("hello", "From the configured model.")
        theirs = {"SLACK_API_URL": their_slack.api_url, "AXONX_URL": their_slack.url, "AXONX_WORKSPACE_DIR": "real"}
        settings = model.environment | theirs | {"CLAUDE_CODE_API_KEY": "their-own-key"}
        (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        port = free_port()
        demo = start_demo("--real-model", "--port", str(port))
        base, token = (await asyncio.to_thread(demo.ready)).split("/#")
        assert base == f"http://{HOST}:{port}"

        async with aiohttp.ClientSession(base, headers={"X-Demo-Token": token}) as http:
            thread = (await (await http.post(ACT, json=HELLO)).json())["thread"]
            view = {}
            while "From the configured model." not in str(view):
                await asyncio.sleep(0.1)
                view = await (await http.get(f"/api/view?user=UALICE&place=channel&thread={thread}")).json()

        assert view["understood"] == ""
        assert "Bearer their-own-key" in model.requests[0].headers.values()
        assert "their-own-key" not in next(demo.temporary.glob("*/bot/.env")).read_text()
        assert not their_slack.calls and not (tmp_path / "real").exists()
        await asyncio.to_thread(demo.assert_stops_cleanly, whole_group=False)
