"""A thread is a session: the inbox, each thread's queue, one turn, and the tools that a turn may call."""

from axonx_bot.conversation.protocols import Chat, Past, Quote, Reply, Undeliverable
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.conversation.reception import Reception
from axonx_bot.conversation.router import Router
from axonx_bot.gate.attachments import FileSkipped

__all__ = ["Chat", "FileSkipped", "Past", "Quote", "Reception", "Reply", "Router", "TurnQueue", "Undeliverable"]
