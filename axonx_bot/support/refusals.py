"""A no that is an ordinary answer, and so is returned and not raised."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Refusal:
    reason: str
    """Fit to show to the person or the model."""
    fields: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each argument. It is empty unless these are the whole reason."""


def of_fields(faults: Mapping[str, str]) -> Refusal:
    """A line for each fault. The empty name stands for the arguments as a whole."""
    reason = "\n".join(f"{name}: {fault}" if name else fault for name, fault in faults.items())
    return Refusal(reason, {} if "" in faults else faults)
