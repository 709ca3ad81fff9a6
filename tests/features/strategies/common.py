from tests.features.strategies.conftest import REVERSAL
from tests.world import ALICE


async def run_plan(world, file, thread=None, **inputs):
    """Imports the file and backtests a formula on it, through the bot. The backtest is R2 in a new world."""
    steps = [
        {"name": "data", "task": "import_prices", "inputs": {"file": file}},
        {"name": "test", "task": "formula_backtest", "sources": ["data"], "inputs": {"formula": REVERSAL, **inputs}},
    ]
    root, card = await world.propose("submit_plan", title="Reversal", steps=steps, thread=thread)
    await ended(world, root, card)
    return root


async def ended(world, root, card, user=ALICE):
    """Approves a plan, and gives the message that ends it."""
    before = world.slack.thread(root)
    await world.click(user, card, "Approve")
    message = await world.until(
        lambda: next((m for m in world.slack.thread(root) if m not in before and "has ended" in m.content), None)
    )
    await world.quiet(tasks=True)
    return message.content


def private_message(world, user):
    threads = [thread for channel in world.slack.channels.values() for thread in channel.threads.values()]
    return max((m for thread in threads for m in thread if m.only_for == user), key=lambda m: m.ts)
