"""How the CLI's messages become one prompt's answer."""

import pytest
from claude_agent_sdk import AssistantMessage, ResultMessage, StreamEvent, TextBlock

from axonx_bot.agent.result import Failure, Listener, ResultReader
from axonx_bot.sandbox.model import Step


def reply(text):
    return AssistantMessage([TextBlock(text)], "a-model", message_id=text)


def ended(**fields):
    return ResultMessage("success", 1, 1, fields.pop("is_error", False), 1, "session", **fields)


async def test_thinking_is_never_shown_and_an_answer_that_was_cut_goes_on_without_a_break(bot):
    bot.model.on(
        "explain",
        Step("Looking.", [("list_machines", {})], thinking="A private thought."),
        Step("| a | b |\n|---|---|\n| 12", stop_reason="max_tokens"),
        Step("3", stop_reason="max_tokens"),
        "4 | 5 |",
    )
    await bot.ask("explain")
    assert bot.store.turns.get(1).answer == "Looking.\n\n| a | b |\n|---|---|\n| 1234 | 5 |"
    assert "A private thought." in bot.model.requests[-1].text
    assert "private thought" not in bot.transcript()
    assert "last message of a turn, so it must stand alone" in bot.model.requests[0].system


@pytest.mark.parametrize("other", [{"origin": {"kind": "task-notification"}}, {"user_message_uuid": "earlier"}])
def test_a_result_that_answers_no_prompt_of_ours_is_not_the_turns(other):
    shown = []
    reader = ResultReader("ours", Listener(on_text=shown.append))
    messages = [reply("Noted."), ended(**other), reply("The answer."), ended(user_message_uuid="ours")]
    assert list(map(reader.take, messages)) == [False, False, False, True]
    assert reader.result.text() == shown[-1] == "The answer."


def test_a_prompt_that_joined_the_clis_own_turn_or_failed_early_still_has_its_result():
    assert ResultReader("ours", Listener()).take(
        ended(origin={"kind": "task-notification"}, user_message_uuids=["ours"])
    )
    reader = ResultReader("ours", Listener())
    assert reader.take(ended(is_error=True))
    assert reader.result.failure is Failure.MODEL


@pytest.mark.parametrize(
    ("at_start", "at_end"),
    [({"input_tokens": 10, "cache_read_input_tokens": 30000}, {"input_tokens": 10}), ({}, {"input_tokens": 30010})],
)
def test_a_requests_size_is_read_wherever_the_provider_puts_it(at_start, at_end):
    counted = []
    reader = ResultReader("ours", Listener(on_size=counted.append))
    reader.take(StreamEvent("1", "session", {"type": "message_start", "message": {"usage": at_start}}))
    reader.take(StreamEvent("2", "session", {"type": "message_delta", "usage": at_end}))
    assert counted[-1] == 30010
