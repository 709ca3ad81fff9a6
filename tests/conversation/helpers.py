import asyncio
import re

from axonx_bot.sandbox.model import Step


def hold(world, words, *deltas):
    """Have the model pause after its first delta, or before it says anything, until the event is set."""
    gate = asyncio.Event()
    world.model.on(words, Step(deltas, calls=[] if deltas else [("list_task_ids", {})], hold=gate), "Done.")
    return gate


def prompts(world):
    """Each turn's first prompt, without the times, which differ from run to run."""
    return [re.sub(r' time="[^"]*"', "", request.prompt) for request in world.model.requests if request.position == 0]


async def heard(world, words):
    await world.until(lambda: any(words in prompt for prompt in prompts(world)))


async def sorted_out(world):
    """Until every message has been queued or refused."""
    await world.slack.acked()
    await world.until(lambda: not world.store.inbox.threads_with("new"))


def said(world, root):
    """All that the bot shows everyone in a thread."""
    return [message.content for message in world.slack.replies(root) if message.is_bot]


def calls(world, method):
    return [call for call in world.slack.calls if call.method == method]


def is_at_rest(world, root):
    streaming = any(message.streaming for message in world.slack.thread(root))
    return not streaming and world.slack.status(root) == "active"
