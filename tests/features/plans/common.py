from axonx_bot.sandbox.slack.reader import Reader
from tests.gate.common import open_form
from tests.world import ALICE


def step(name, task="train", **rest):
    return {"name": name, "task": task, **rest}


async def propose(world, *steps, **rest):
    return await world.propose("submit_plan", title="A study", steps=list(steps), **rest)


async def held_before_second_task(world, proxy, *steps):
    """Approve a plan, and hold its second Task in its last check. Gives the card and the hold."""
    _, card = await propose(world, *steps, max_parallel=1)
    first = proxy.spoil("submit", hold=True)
    await world.click(ALICE, card, "Approve")
    await first.reached.wait()
    second = proxy.spoil("get_task_definition", hold=True)
    first.release.set()
    await second.reached.wait()
    return card, second


async def refusal(world, *steps, **rest):
    root, result = await world.use("submit_plan", title="A study", steps=list(steps), **rest)
    assert not world.cards(root)
    return result


async def show_all(world, card):
    return Reader({}).blocks((await open_form(world, ALICE, card, "Show all"))["blocks"])


def mentions(world, root):
    """What the bot said to Alice by name, apart from cards."""
    notices = [m for m in world.slack.thread(root) if world.has_key(m, "notice")]
    return [m.content for m in notices if ALICE in m.pinged]
