"""How soon Slack is acknowledged when 100 threads start at the same instant.

Each mention has its two events, and each is on disk before its acknowledgement, so the figure depends on the disk.
Slack's rate limits are on.
"""

from statistics import median

from benchmarks.report import Row, percentile
from benchmarks.rig import Rig

THREADS = 100
DEADLINE_SECONDS = 3


async def measure(rig: Rig) -> list[Row]:
    async with rig.bot(rate_limits=True) as bot:
        messages = [await bot.say(f"UPERSON{number % 20}") for number in range(THREADS)]
        for message in messages:
            await bot.deliver(message)
        await bot.slack.acked()
        burst = {message.ts for message in messages}
        acks = [ack for ack in bot.slack.acks if ack.payload["event"].get("ts") in burst]
    # An ack's time starts at its own attempt, so a retried event has waited out the deadline too.
    waits = [ack.acked - ack.sent + ack.retry * DEADLINE_SECONDS for ack in acks]
    p99 = percentile(waits, 0.99)
    shown = f"{1000 * p99:.0f} ms (median {1000 * median(waits):.0f}, n={len(waits)})"
    is_met = p99 < DEADLINE_SECONDS / 10
    return [Row(f"Acknowledgement, p99, {THREADS} threads at once", shown, "Slack's deadline: 3 s", "< 300 ms", is_met)]
