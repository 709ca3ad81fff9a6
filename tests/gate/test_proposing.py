"""What gets a card, and what the card shows."""

import asyncio
import json

import pytest

from axonx_bot.sandbox.model import Step, call
from axonx_bot.sandbox.slack.wire import nodes
from tests.gate.common import REFUSED, click, events, open_form
from tests.world import ALICE, BOB


async def submit_each(world, requests, **where):
    """One turn, in which the model makes each request. Gives the thread's root and the tool's results."""
    words = f"batch {len(world.model.requests)}."
    world.model.on(words, *(call("submit", **request) for request in requests), "Done.")
    message = await world.ask(words, **where)
    return where.get("thread") or message, world.model.requests[-1].results


async def test_the_model_gets_its_mistakes_back_with_no_card(bot):
    mistakes = {
        "Unknown Task": {"task": "nothing"},
        "epochs: 0 is less than the minimum": {"task": "train", "epochs": 0},
        'epochs: "3" is not a whole number.': {"task": "train", "epochs": "3"},
        "epoch: There is no such input.": {"task": "train", "epoch": 3},
        "validation: folds": {"task": "train", "validation": {"folds": 1}},
        "letters, digits or hyphens": {"task": "train", "task_name": "a/b"},
        "Unknown machine": {"task": "train", "target": "gpu"},
        "secret": {"task": "train", "comment": bot.slack.bot_token},
        "more than can be shown": {"task": "train", "comment": "\u200b" * 9000},
    }
    root, results = await submit_each(bot, mistakes.values())
    for words, result in zip(mistakes, results, strict=True):
        assert words in result
    assert bot.cards(root) == []


async def test_no_spelling_gets_a_card_past_a_deny_rule_and_the_model_gets_the_reason(world):
    patterns = [{"task_name": "prod-*"}, {"epochs": "1??"}, {"model": "LightGBM", "validation": {"gap_days": 1}}]
    rules = [{"match": {"job": "Submit", "arguments": pattern}, "deny": "Ask the desk."} for pattern in patterns]
    await world.start(approvals={"rules": rules})
    fine = {"task": "train", "model": "mlp"}
    requests = [
        *(fine | {"task_name": name} for name in ("prod-1", "PROD-1", " prod-1 ")),
        *(fine | {"epochs": epochs} for epochs in (100, 100.0, "100")),
        *({"task": "train"}, {"task": "train", "validation": {"folds": 3}}),
    ]
    root, results = await submit_each(world, requests)
    assert ["A rule forbids this: Ask the desk." in result for result in results] == [True] * 8
    assert world.cards(root) == []
    assert events(world) == ["denied"] * 8
    assert "Ask the desk" not in world.model.requests[0].system
    await world.propose(**fine)


async def test_a_turn_gets_five_cards_and_an_identical_request_reuses_its_card(bot):
    root, results = await submit_each(bot, [{"task": "train", "epochs": epochs} for epochs in (1, 2, 3, 4, 5, 6, 1)])
    assert "at most 5" in results[5]
    assert results[6].startswith("Request 1 ")
    names = [bot.store.requests.get(number).action.arguments["task_name"] for number in range(1, 6)]
    assert len(set(names)) == len(bot.cards(root)) == 5

    same = {"epochs": 1, "task": "train"}
    spellings = [{}, {"target": "Local"}, {"model": "lightgbm"}, {"task_name": None}, {"task_name": names[0]}]
    _, results = await submit_each(bot, [same | spelling for spelling in spellings], thread=root)
    assert [result[:10] for result in results] == ["Request 1 "] * 5

    await click(bot, ALICE, bot.cards(root)[0], "Reject")
    _, [result] = await submit_each(bot, [same], thread=root)
    assert result.startswith("Request 6 ")


@pytest.mark.parametrize("button", ["Approve", "Reject"])
@pytest.mark.slow
async def test_a_turn_that_runs_again_repeats_neither_a_proposal_that_it_made_nor_one_that_it_reused(
    bot, proxy, button
):
    root, _ = await bot.propose(**REFUSED, epochs=1)
    hold = asyncio.Event()
    calls = [call("submit", **REFUSED, epochs=epochs) for epochs in (1, 2, 3)]
    bot.model.on("three runs", *calls, Step(hold=hold))
    await bot.slack.say(ALICE, "three runs", thread=root)
    await bot.until(lambda: len(bot.cards(root)) == 3 and len(bot.model.requests[-1].results) == 3)
    for card in bot.cards(root)[:2]:
        await bot.click(ALICE, card, button)
        await bot.until(lambda card=card: "Rejected" in card.content or "did not go through" in card.content)

    await bot.close()
    bot.model.on("three runs", *calls, "Asked again.")
    await bot.start()
    await bot.shown(root, "Asked again.")
    assert [result[:10] for result in bot.model.requests[-1].results] == ["Request 1 ", "Request 2 ", "Request 3 "]
    assert bot.store.requests.last_id() == 3
    assert len(proxy.received["submit"]) == (2 if button == "Approve" else 0)


async def test_without_copies_a_direct_message_cannot_hold_a_request_that_needs_someone_else(world):
    rules = [{"match": {"arguments": {"epochs": 2}}, "approvers": [BOB]}]
    await world.start(approvals={"rules": rules, "notify": False})
    requests = [{"task": "train", "epochs": epochs} for epochs in (1, 2)]
    root, results = await submit_each(world, requests, channel="DALICE")
    assert "Ask in a channel" in results[1]
    assert len(world.cards(root)) == 1


async def test_what_does_not_fit_the_card_opens_whole(bot):
    arguments = {
        "comment": "😀动\u2066 " * 4000 + "the end",
        "features": [f"f{n}" for n in range(900)],
        "task": "train",
    }
    _, card = await bot.propose(**arguments)
    assert 'task: "train"' in card.content
    assert "Press *Show all* before you decide" in card.content
    assert "the end" not in card.content

    modal = await open_form(bot, BOB, card, "Show all")
    shown = "".join(node["text"] for _, node in nodes(modal["blocks"]) if node.get("type") == "text").replace("\n", "")
    assert "\u2066" not in shown
    for name, value in bot.store.requests.get(1).action.arguments.items():
        assert json.JSONDecoder().raw_decode(shown.partition(f"{name}: ")[2])[0] == value

    await open_form(bot, ALICE, card, "Edit")
    await bot.slack.submit(ALICE, {"epochs": "2"})
    await bot.until(lambda: "Revision 2" in card.content)
    assert bot.store.requests.get(1).action.arguments.items() > arguments.items()


@pytest.mark.parametrize("fault", ["lost", "dropped"])
@pytest.mark.slow
async def test_a_card_that_failed_to_post_or_redraw_is_repaired_without_a_duplicate(bot, fault):
    def is_card(arguments):
        return "Approval needed" in arguments.get("text", "")

    bot.slack.fail("chat.postMessage", fault, when=is_card)
    root, card = await bot.propose(**REFUSED)
    assert bot.cards(root) == [card]

    bot.slack.fail("chat.update", "fatal_error", times=None)
    await bot.click(ALICE, card, "Reject")
    await bot.until(lambda: any(call.method == "chat.update" and call.error for call in bot.slack.calls))
    await bot.close()
    assert "Approval needed" in card.content
    bot.slack.heal()
    await bot.start()
    await bot.shown(root, "*Rejected* by @Alice")
    assert bot.cards(root) == [card]
