"""Routes: which prompt, tools, runbooks and people a thread gets."""
