"""Requests and steps are state machines. A table gives the next state for an event, and any other event is a bug.

An event's value is its name in the audit trail.
"""

from enum import StrEnum

from axonx_bot.store.requests import RequestState
from axonx_bot.store.steps import StepState


class RequestEvent(StrEnum):
    VOTE = "vote"
    """This vote leaves the quorum short."""
    EDIT = "edited"
    APPROVE = "approved"
    REJECT = "rejected"
    WITHDRAW = "withdrawn"
    EXPIRE = "expired"
    SKIP = "skipped"
    GIVE_REASON = "reason"
    STOP = "stopped"
    GRANT = "fired"
    """A standing approval takes the place of this request's own."""


class StepEvent(StrEnum):
    SEND = "sending"
    NOT_SENT = "not_sent"
    """No connection was made, or AxonX refused the token. This is the only way back to `waiting`."""
    NO_ANSWER = "unconfirmed"
    ACCEPTED = "done"
    """AxonX has accepted the Job. The run may not have ended."""
    FOUND = "adopted"
    """A send that got no answer, or was cut off by a crash, has been found in AxonX."""
    FAIL = "failed"
    GIVE_UP = "unknown"
    """Such a send was not found, or a person gave up on it."""
    STAND = "scheduled"
    """Its request is a standing approval, so the step itself is never sent."""
    SKIP = "skipped"


_UNTIL_SENT = {
    RequestEvent.REJECT: RequestState.REJECTED,
    RequestEvent.WITHDRAW: RequestState.WITHDRAWN,
    RequestEvent.EXPIRE: RequestState.EXPIRED,
}
REQUEST_MOVES = {
    RequestState.PENDING: {
        RequestEvent.VOTE: RequestState.PENDING,
        RequestEvent.EDIT: RequestState.PENDING,
        RequestEvent.APPROVE: RequestState.APPROVED,
        RequestEvent.GRANT: RequestState.APPROVED,
        RequestEvent.SKIP: RequestState.SKIPPED,
        **_UNTIL_SENT,
    },
    RequestState.APPROVED: {RequestEvent.STOP: RequestState.APPROVED, **_UNTIL_SENT},
    RequestState.REJECTED: {RequestEvent.GIVE_REASON: RequestState.REJECTED},
    RequestState.WITHDRAWN: {RequestEvent.GIVE_REASON: RequestState.WITHDRAWN},
}
STEP_MOVES = {
    StepState.WAITING: {
        StepEvent.SEND: StepState.SENDING,
        StepEvent.SKIP: StepState.SKIPPED,
        StepEvent.STAND: StepState.STANDING,
    },
    StepState.SENDING: {
        StepEvent.ACCEPTED: StepState.DONE,
        StepEvent.FAIL: StepState.FAILED,
        StepEvent.NO_ANSWER: StepState.UNCONFIRMED,
        StepEvent.NOT_SENT: StepState.WAITING,
    },
    StepState.UNCONFIRMED: {
        StepEvent.FOUND: StepState.DONE,
        StepEvent.FAIL: StepState.FAILED,
        StepEvent.GIVE_UP: StepState.UNKNOWN,
    },
}


def next_state[S: StrEnum, E: StrEnum](moves: dict[S, dict[E, S]], state: S, event: E) -> S:
    if event not in moves.get(state, {}):
        raise ValueError(f"Nothing that is {state} can meet the event {event}")
    return moves[state][event]
