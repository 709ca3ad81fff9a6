"""Reads what Tasks produced, and turns it into figures, tables and charts."""

from axonx_bot.reports.making import Reports, has_report
from axonx_bot.reports.posting import Report, post_report

__all__ = ["Report", "Reports", "has_report", "post_report"]
