"""A thread is a session: the inbox, each thread's queue, and one turn."""

from axonx_bot.conversation.parts import Chat, FileSkipped, Parts, Quote, Reply, Undeliverable
from axonx_bot.conversation.queue import TurnQueue
from axonx_bot.conversation.reception import Reception
from axonx_bot.conversation.routes import Router

__all__ = ["Chat", "FileSkipped", "Parts", "Quote", "Reception", "Reply", "Router", "TurnQueue", "Undeliverable"]
