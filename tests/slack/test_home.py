"""App Home shows each person only what is theirs."""

import json

import pytest

from axonx_bot.sandbox.slack.reader import Reader
from tests.features.plans.common import propose, step
from tests.features.tasks.helpers import held, home, release, shows, unique
from tests.gate.common import click
from tests.world import ALICE, BOB, CAROL

SECTIONS = (
    "Waiting for your approval",
    "Your running Tasks",
    "Your schedules",
    "Your studies",
    "Saved strategies",
    "Your recent threads",
)
EMPTY = "\n".join(f"{section}\nNothing." for section in SECTIONS)


def read(world, user, buttons=False):
    return Reader(world.slack.names, buttons).blocks(world.slack.homes[user]["blocks"])


def buttons(world, user):
    """Gives the requests that have buttons on Home, each under the place of that row among the blocks."""
    rows = enumerate(world.slack.homes[user]["blocks"][1:])
    return {at: int(row["elements"][0]["value"].split(":")[0]) for at, row in rows if row["type"] == "actions"}


async def ask(world, comment):
    await world.slack.command(ALICE, "/axonx", f"submit train features=value,value comment={comment}")
    await world.quiet()


def link(message):
    return f"/archives/{message.channel}/p{message.ts.replace('.', '')}?thread_ts={message.thread_key[1]}"


@pytest.mark.slow
async def test_home_follows_a_request_from_its_approvers_to_its_requester(world, axonx):
    await world.start(approvals={"approvers": [BOB, CAROL], "required": 2})
    assert await home(world, BOB) == EMPTY
    name = unique("home")
    root, card = await world.propose(**held(name))

    waiting = await home(world, BOB)
    assert waiting.startswith("Waiting for your approval\n✋ *Approval needed* · request 1\n")
    assert f'task_name: "{name}"' in waiting
    assert link(card) in json.dumps(world.slack.homes[BOB])
    assert "request 1" not in await home(world, ALICE)
    assert link(root) in json.dumps(world.slack.homes[ALICE])

    await world.click(BOB, card, "Approve")
    await shows(world, card, "1 of 2")
    assert await home(world, BOB) == EMPTY
    assert "request 1" in await home(world, CAROL)

    await world.click(CAROL, card, "Approve")
    await shows(world, card, "Running")
    running = f"R1 · ▶️ Running · `base#slow#{name}` · `seconds=170 until_file={name}` · open"
    assert f"Your running Tasks\n{running}\n" in await home(world, ALICE)
    assert link(card) in json.dumps(world.slack.homes[ALICE])
    assert await home(world, CAROL) == EMPTY

    world.slack.fail("views.publish", 500, times=4)  # One call is three tries.
    release(axonx, name)
    await world.until(lambda: f"Succeeded · `base#slow#{name}`" in read(world, ALICE))
    await world.quiet(tasks=True)
    assert "Your running Tasks\nNothing." in await home(world, ALICE)


async def test_home_keeps_direct_messages_private_and_obeys_access(world):
    await world.start(access={"users": [ALICE, BOB]}, approvals={"approvers": [ALICE, BOB], "notify": False})
    direct = await world.slack.say(ALICE, "A &lt;!channel&gt; `secret` plan", channel="DALICE")
    await world.quiet()
    await world.propose(thread=direct, task="demo", x=1, y=2)

    mine = await home(world, ALICE)
    assert "request 1" in mine
    assert mine.endswith("`A <!channel> secret plan` · open")
    assert await home(world, BOB) == EMPTY
    assert "not allowed" in await home(world, CAROL)


async def test_cards_keep_their_places_while_home_is_open_and_a_refused_click_is_explained_there(world):
    await world.start(approvals={"approvers": [BOB], "notify": False})
    for comment in "abc":
        await ask(world, comment)
    await home(world, BOB)
    before, places = world.slack.homes[BOB], buttons(world, BOB)
    assert list(places.values()) == [3, 2, 1]

    await world.click(BOB, before, "Approve")
    await world.until(lambda: "but it did not go through · request 3" in read(world, BOB))
    assert buttons(world, BOB) == {at: number for at, number in places.items() if number != 3}
    assert 'comment: "c"' in read(world, BOB)

    await world.click(BOB, before, "Approve")
    await world.until(lambda: "⚠️ Request 3: This request has already been decided." in read(world, BOB))
    await ask(world, "d")
    await world.until(lambda: list(buttons(world, BOB).values()) == [2, 1, 4])
    places = buttons(world, BOB)
    assert not world.slack.channel(f"D{BOB}")

    await world.restart()
    await world.click(BOB, world.slack.homes[BOB], "Reject")
    await world.until(lambda: "*Rejected* by @Bob · request 2" in read(world, BOB))
    assert buttons(world, BOB) == {at: number for at, number in places.items() if number != 2}
    assert [event for event, _ in world.audit()].count("approved") == 1

    await world.click(BOB, world.slack.homes[BOB], "Show the newest")
    await world.until(lambda: list(buttons(world, BOB).values()) == [4, 1])
    assert "request 3" not in read(world, BOB)


async def test_no_card_takes_the_place_of_a_schedule_and_a_button_that_takes_anothers_place_asks_first(world):
    await world.start()
    _, card = await propose(world, step("a"), schedule={"cron": "0 0 1 * *"})
    assert not any("confirm" in button for button in card.blocks[-1]["elements"])
    await click(world, ALICE, card, "Approve")
    [row] = [block for block in card.blocks if block["type"] == "actions"]
    assert [button["action_id"] for button in row["elements"] if "confirm" in button] == ["pause", "end"]

    await home(world, ALICE)
    [place] = buttons(world, ALICE)
    await world.click(ALICE, world.slack.homes[ALICE], "Pause")
    await world.until(lambda: "[Resume]" in read(world, ALICE, buttons=True))
    await ask(world, "late")
    await world.until(lambda: list(buttons(world, ALICE).values()) == [1, 2])
    assert buttons(world, ALICE)[place] == 1


async def test_home_stays_within_slacks_limit_and_counts_the_new_cards_that_do_not_fit(world):
    world.slack.rate_limits = False
    await world.start(approvals={"approvers": [BOB], "notify": False})
    await home(world, BOB)
    for number in range(14):
        await ask(world, f"n{number}")
    await world.until(lambda: f"Not shown here: {14 - len(buttons(world, BOB))}." in read(world, BOB))
    assert list(buttons(world, BOB).values()) == list(range(1, len(buttons(world, BOB)) + 1))
    assert "Your recent threads" in read(world, BOB)
