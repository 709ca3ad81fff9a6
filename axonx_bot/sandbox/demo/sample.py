"""The price file that the demo offers. Momentum is planted in it and nothing else is, so a verdict can be checked."""

from functools import cache

from axonx_bot.sandbox.prices import synthetic_prices

NAME = "made-up-prices.csv"
TITLE = "Made-up prices of made-up stocks. A momentum effect was planted in them."


@cache
def sample_prices() -> bytes:
    prices = synthetic_prices(50, 1260, gaps=0.001, late=0.1, delisted=0.1, momentum=0.0005)
    return f"{TITLE}\n{prices.write_csv(float_precision=2)}".encode()
