"""Puts the Claude Agent SDK behind our own types. It runs no Job itself: its tools call what each turn hands it."""

from axonx_bot.agent.bridge import ToolResult, Tools, ToolSpec
from axonx_bot.agent.classifier import Classifier, ClassifierError
from axonx_bot.agent.component import AgentComponent, Role
from axonx_bot.agent.config import AgentConfig, agent_config
from axonx_bot.agent.pool import CannotResume, Pool
from axonx_bot.agent.result import Failure, Listener, Result, Usage
from axonx_bot.agent.session import Broken, Prompt, Session

__all__ = [
    "AgentComponent",
    "AgentConfig",
    "Broken",
    "CannotResume",
    "Classifier",
    "ClassifierError",
    "Failure",
    "Listener",
    "Pool",
    "Prompt",
    "Result",
    "Role",
    "Session",
    "ToolResult",
    "ToolSpec",
    "Tools",
    "Usage",
    "agent_config",
]
