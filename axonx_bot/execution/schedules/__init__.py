"""Standing approvals: a plan that fires at set times, or after another Task, until a date."""
