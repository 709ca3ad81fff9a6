"""A no that is an ordinary answer, and so is returned and not raised."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Refusal:
    reason: str
    """Fit to show to the person or the model."""
    field: str = ""
    """The argument at fault, where there is one."""
