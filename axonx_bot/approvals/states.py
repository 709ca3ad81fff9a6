"""Every legal move of a proposal. A move that is not in the table is a bug."""

from dataclasses import dataclass

from axonx_bot.store.proposals import State

MOVES: dict[State, set[State]] = {
    # Staying pending is a vote short of the quorum, or an edit.
    State.PENDING: {State.PENDING, State.APPROVED, State.REJECTED, State.WITHDRAWN, State.EXPIRED, State.SKIPPED},
    State.APPROVED: {State.SENDING, State.REJECTED, State.WITHDRAWN, State.EXPIRED, State.SKIPPED},
    # The one way back is a connection that was never made.
    State.SENDING: {State.DONE, State.FAILED, State.UNCONFIRMED, State.APPROVED},
    State.UNCONFIRMED: {State.DONE, State.FAILED, State.UNKNOWN},
    # Staying is a reason that is added afterwards.
    State.REJECTED: {State.REJECTED},
    State.WITHDRAWN: {State.WITHDRAWN},
}


def has_ended(state: State) -> bool:
    return MOVES.get(state, set()) <= {state}


def is_open_to_clicks(state: State) -> bool:
    return state in (State.PENDING, State.APPROVED)


@dataclass(frozen=True)
class Refusal:
    """A no, with a reason that can be shown to the person or the model."""

    reason: str
    field: str = ""
    """The argument at fault, where there is one."""
