"""The Claude Agent SDK, behind our own types. It runs no Job itself: its tools call what each turn hands it."""

from axonx_bot.agent.bridge import Tool, ToolResult, Tools
from axonx_bot.agent.classifier import Classifier, ClassifierError
from axonx_bot.agent.config import AgentConfig, agent_config
from axonx_bot.agent.framework import Framework
from axonx_bot.agent.pool import CannotResume, Pool
from axonx_bot.agent.session import Broken, Failure, Listener, Prompt, Result, Session, Usage

__all__ = [
    "AgentConfig",
    "Broken",
    "CannotResume",
    "Classifier",
    "ClassifierError",
    "Failure",
    "Framework",
    "Listener",
    "Pool",
    "Prompt",
    "Result",
    "Session",
    "Tool",
    "ToolResult",
    "Tools",
    "Usage",
    "agent_config",
]
