"""Turns what Slack sends into values. Raw payloads stop here."""
