"""Behind a proxy, which is a server of the test's own that forwards to the local Slack."""

import logging

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from axonx_bot.ops import logs
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.settings.environment import SlackSettings
from axonx_bot.slack.api import SlackNoAnswer, open_api
from axonx_bot.slack.intake.files import download, file_of
from axonx_bot.support.redaction import Redactor


async def test_files_use_the_proxy_too_and_its_refusal_is_not_taken_for_slacks(monkeypatch):
    forwarded = []

    async def forward(request):
        if "chat." in request.path:
            return web.Response(status=403, text="Not just now")
        forwarded.append(request.path.split("/")[1])
        async with aiohttp.request(request.method, slack.url + request.path, headers=request.headers) as response:
            return web.Response(body=await response.read(), content_type=response.content_type)

    async with LocalSlack() as slack, RawTestServer(forward) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", str(proxy.make_url("")))
        async with open_api(SlackSettings(slack.bot_token, slack.app_token, "", slack.api_url)) as api:
            await api.identify()
            _, data = await download(api, file_of(slack.add_file("a.txt", b"hello", "text/plain")), 100)
            assert (data, forwarded) == (b"hello", ["api", "files"])
            with pytest.raises(SlackNoAnswer):
                await api.call("chat.postMessage", channel="CRESEARCH", text="hello")


def test_a_proxys_password_stays_out_of_the_log():
    record = logging.makeLogRecord({"msg": "Failed to connect: url='http://me:hunter2@127.0.0.1:3128'"})
    assert "http://me:[secret]@127.0.0.1" in logs.Formatter(Redactor([]), as_json=False).format(record)
