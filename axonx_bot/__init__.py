"""A Slack agent for AxonX. The `axonx-bot` command is the public interface; no Python name is exported."""
