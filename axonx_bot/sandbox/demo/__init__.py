"""The real bot and a real AxonX behind the local Slack, with a page on loopback that stands in for Slack's client."""

from axonx_bot.sandbox.demo.launch import run_demo

__all__ = ["run_demo"]
