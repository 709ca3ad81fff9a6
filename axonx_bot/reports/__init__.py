"""Reads what Tasks produced, and turns it into figures, tables and charts."""

from axonx_bot.reports.posting import Report, Reports

__all__ = ["Report", "Reports"]
