"""The time to an answer's first word. The bot and its baselines take turns, so all meet the same machine.

It runs from the event leaving Slack to the first word arriving there, 30 times, with Slack's rate limits on. A
follow-up finds its process warm, and a new thread finds a spare. A bot's first thread is left out.
"""

from collections import defaultdict

from benchmarks.baselines import agent_chat, bare_client, bare_turn
from benchmarks.report import Row, compared, timing
from benchmarks.rig import Bot, FirstWord, Rig, settle

USER = "UALICE"
# With the two that warm a bot up, more turns than may stream in a minute, so that both paths are measured.
THREADS_A_BOT = 15

type Samples = dict[str, list[float]]


async def measure(rig: Rig) -> list[Row]:
    new: Samples = defaultdict(list)
    follow_up: Samples = defaultdict(list)
    for _ in range(1 if rig.is_quick else 2):
        async with rig.bot(rate_limits=True) as bot:
            await _take_turns(rig, bot, defaultdict(list), defaultdict(list))
            for _ in range(4 if rig.is_quick else THREADS_A_BOT):
                await _take_turns(rig, bot, new, follow_up)
    return [
        compared("Follow-up, event to first word", follow_up["bot"], follow_up["agent_chat"], "`agent_chat`", 1 / 6),
        compared("Follow-up, against the floor", follow_up["bot"], follow_up["bare"], "bare client", 2),
        *_by_path("Follow-up", follow_up),
        compared("New thread, event to first word", new["bot"], new["agent_chat"], "`agent_chat`", 1 / 4),
        Row("New thread, against the floor", timing(new["bot"]), f"bare client: {timing(new['bare'])}"),
        *_by_path("New thread", new),
    ]


async def _take_turns(rig: Rig, bot: Bot, new: Samples, follow_up: Samples) -> None:
    """Each of the three has a new session's first turn and then its second."""
    await settle()
    _note(new, first := await bot.first_word(USER))
    await settle()
    _note(follow_up, await bot.first_word(USER, first.message))

    session_id = None
    for samples in (new, follow_up):
        await settle()
        seconds, session_id = await agent_chat(rig, session_id)
        samples["agent_chat"].append(seconds)

    async with bare_client(rig) as client:
        for samples in (new, follow_up):
            await settle()
            samples["bare"].append(await bare_turn(client))


def _note(samples: Samples, word: FirstWord) -> None:
    samples["bot"].append(word.seconds)
    samples[word.path].append(word.seconds)


def _by_path(name: str, samples: Samples) -> list[Row]:
    return [Row(f"{name}, those by {path}", timing(samples[path])) for path in ("stream", "post") if samples[path]]
