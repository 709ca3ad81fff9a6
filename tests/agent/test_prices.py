"""What tokens cost, by the list and by the operator's own prices."""

import pytest

from axonx_bot.agent.prices import cost_usd, has_price, repriced
from axonx_bot.settings.file import Price


@pytest.mark.parametrize(
    ("model", "dollars"),
    [
        ("claude-fable-5-1", (10, 50)),
        ("claude-opus-5-5", (4, 20)),
        ("anthropic/claude-opus-5.5", (4, 20)),
        ("claude-opus-4-5-20251101", (5, 25)),
        ("us.anthropic.claude-opus-4-1-20250805-v1:0", (15, 75)),
        ("claude-opus-4@20250514", (15, 75)),
        ("claude-sonnet-5-5", (2, 10)),
        ("claude-sonnet-4-5", (3, 15)),
        ("claude-haiku-5-5", (0.1, 0.5)),
        ("claude-haiku-4-5", (1, 5)),
        ("unheard-of", (10, 50)),
    ],
)
def test_a_million_tokens_cost_the_list_price(model, dollars):
    assert (cost_usd(model, {}, 10**6, 0), cost_usd(model, {}, 0, 10**6)) == pytest.approx(dollars)


def test_a_stated_price_wins_over_the_list_and_may_be_nothing():
    stated = {"Opus": Price(input=1, output=2), "local": Price(input=0, output=0)}
    assert cost_usd("claude-opus-5-5", stated, 10**6, 10**6) == 3
    assert cost_usd("local-8b", stated, 10**6, 10**6) == 0
    assert has_price("local-8b", stated) and not has_price("local-8b", {})


def test_only_the_models_with_a_stated_price_are_priced_again_and_their_cache_counts():
    tokens = dict.fromkeys(("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"), 10**6)
    used = {"mine": {**tokens, "costUSD": 30}, "claude-haiku-4-5": {**tokens, "costUSD": 7}}
    assert repriced(37, used, {"mine": Price(input=2, output=4)}) == pytest.approx(7 + 2 + 4 + 0.2 + 2.5)
    assert repriced(37, used, {"mine": Price(input=2, output=4, cache_read=0, cache_write=1)}) == pytest.approx(14)


@pytest.mark.slow
async def test_stated_prices_count_for_the_classifier_and_for_each_turn_of_a_process(world):
    prices = {"small": {"input": 7, "output": 0}, "large": {"input": 100, "output": 0}}
    routes = {"data": {}, "other": {"default": True}}
    await world.start(agent={"model": "large"}, classifier_model="small", routes=routes, spending={"prices": prices})
    await world.ask("and again", thread=await world.ask("hello"))
    label, first, second = (request.size // 4 for request in world.model.requests)
    costs = [world.store.turns.get(turn).cost_usd for turn in (1, 2)]
    assert costs == pytest.approx([(7 * label + 100 * first) / 1e6, 100 * second / 1e6])
