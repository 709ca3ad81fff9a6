"""Draws replies, cards, forms and Home. Text that is not our own wording stays text."""
