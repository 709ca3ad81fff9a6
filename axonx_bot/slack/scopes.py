"""The bot scopes that the code uses, each with what fails without it. A test holds the manifests to this."""

SCOPES = {
    "app_mentions:read": "hear mentions",
    "channels:history": "hear and read threads in public channels",
    "groups:history": "hear and read threads in private channels",
    "im:history": "hear direct messages",
    "mpim:history": "hear group messages",
    "channels:read": "name a public channel, and tell who can see it",
    "groups:read": "name a private channel, and tell who can see it",
    "chat:write": "answer",
    "commands": "offer /axonx",
    "files:read": "read attachments",
    "files:write": "post charts and logs",
    "reactions:write": "mark a message that waits",
    "usergroups:read": "look up approvers by group",
    "users:read": "tell members from guests",
}
AGENT_SCOPE = "assistant:write"
"""Comes with Slack's Agents feature, without which threads have no status, title or Stop button."""
