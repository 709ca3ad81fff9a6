"""The AxonX service, which the bot reaches only over HTTP."""

from axonx_bot.service.answers import Job, Status
from axonx_bot.service.client import LOCAL, ErrorAnswer, NoAnswer, Service, ServiceError, TooLarge, Unreachable
from axonx_bot.service.launcher import connect

__all__ = [
    "LOCAL",
    "ErrorAnswer",
    "Job",
    "NoAnswer",
    "Service",
    "ServiceError",
    "Status",
    "TooLarge",
    "Unreachable",
    "connect",
]
