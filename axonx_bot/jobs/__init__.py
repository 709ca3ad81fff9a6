"""The AxonX service, which the bot reaches only over HTTP."""

from axonx_bot.jobs.client import LOCAL, Job, NoAnswer, Refused, Service, ServiceError, Status, Unreachable
from axonx_bot.jobs.local import connect

__all__ = ["LOCAL", "Job", "NoAnswer", "Refused", "Service", "ServiceError", "Status", "Unreachable", "connect"]
