"""Stand-ins for Slack and the model, as real servers on loopback. Production code never imports this."""
