"""Defines what the gate needs to know about a kind of request. It asks the kind, and never tests which one it is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, ClassVar, Self

from axonx_bot.actions import Action
from axonx_bot.actions.attachments import Attached
from axonx_bot.blockkit.blocks import Block
from axonx_bot.store import Store
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.steps import StepState
from axonx_bot.store.threads import Thread
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words


@dataclass(frozen=True)
class Asker:
    """Says who asks for something, and where. A slash command has no thread yet."""

    channel: str
    thread: Thread | None
    requesters: tuple[str, ...]
    needs_votes: bool = True
    """This is False for a draft that is to rest on a standing approval, so no approver has to see its card."""
    attachments: Sequence[Attached] = ()
    """These were kept for an earlier request. An input that names one of them gets those very bytes."""
    found: dict[str, Attached | Refusal] = field(default_factory=dict, init=False, compare=False)
    """This is what each attachment's name has come to mean in this asking, so an asker serves one request."""

    @classmethod
    def in_thread(cls, thread: Thread, *requesters: str, attachments: Sequence[Attached] = ()) -> Self:
        return cls(thread.channel, thread, requesters, attachments=attachments)


STATUSES: dict[RequestState | StepState, str] = {
    RequestState.PENDING: "is waiting for approval, and has not run",
    RequestState.APPROVED: "is approved, and about to be sent",
    RequestState.REJECTED: "was rejected, and did not run",
    RequestState.WITHDRAWN: "was withdrawn, and did not run",
    RequestState.EXPIRED: "expired, and did not run",
    StepState.SENDING: "is approved, and being sent",
    StepState.UNCONFIRMED: "was sent, and AxonX has not yet confirmed it",
    StepState.DONE: "was approved, and AxonX accepted it",
    StepState.FAILED: "was approved, but AxonX refused it",
    StepState.UNKNOWN: "was approved and sent, but whether it ran cannot be known",
    StepState.SKIPPED: "did not run",
    StepState.STANDING: "was approved",
}
"""These tell the model how a request stands."""


@dataclass(frozen=True)
class Card:
    """Holds a kind's part of a card. The gate adds the number, the warnings, the votes and the buttons that decide."""

    title: str
    """This is the wording key of the heading."""
    what: str
    """This line of markup says who asks for what."""
    body: list[Block]
    note: str = ""
    """This plain text says why the request waits or failed."""
    outcome: list[Block] = field(default_factory=list)
    """These come last, below the note."""
    buttons: Mapping[str, str] = field(default_factory=dict)
    """Each action ID has its value. An empty value stands for the request's own."""
    is_cut: bool = False
    has_details: bool = False


class RequestKind(ABC):
    name: ClassVar[str]
    """Requests are stored under this, so it never changes."""
    edit_form_id: ClassVar[str] = "edit"
    rule_jobs: ClassVar[tuple[str, ...]] = ()
    """A rule's `job` can match these names in `judged`, beside AxonX's Jobs."""
    has_own_ending: ClassVar[bool] = False
    """If true, its feature posts one result for all its steps. Otherwise the end of each step and run is announced."""
    sending_seconds: ClassVar[float | None] = None
    """If this is set, the request may go on sending steps for so long after its first."""
    max_running: int = 0
    """The requests of all kinds that set this together run at most so many Tasks on each machine."""
    is_grant: ClassVar[bool] = False
    """If true, approval makes the request a standing approval, whose own steps are never sent."""
    is_part: ClassVar[bool] = False
    """If true, the request is a part of the standing approval that it rests on, and has no card or news of its own.

    It lasts as long as that approval, and shares one `max_parallel` with the other parts.
    """

    def judged(self, content: Content) -> list[Action]:
        """Gives all that the policy has a say in."""
        return content.actions

    def shown(self, request: Request) -> list[Any]:
        """Gives all that a click decides on. Cards in Slack carry its digest, so a released kind's never changes."""
        return [part for action in request.actions for part in (action.job, action.target, action.arguments)]

    def repeats(self, content: Content, earlier: Request) -> bool:
        """Tells whether the content asks for the same as an earlier request of this kind."""
        return content.spec == earlier.spec

    @abstractmethod
    def subject(self, request: Request) -> str:
        """Names the request in a notification."""

    @abstractmethod
    def labels(self, request: Request) -> list[str]:
        """These name the request in a list."""

    @abstractmethod
    def describe(self, request: Request) -> str:
        """Tells the model what the request is, and how it stands."""

    @abstractmethod
    def card(self, request: Request, is_copy: bool) -> Card:
        """A copy is shown outside the thread. It has no Tasks, and no button that would make a card in the thread."""

    @abstractmethod
    def details(self, request: Request) -> list[Block]:
        """Draws every argument in full, for Show all."""

    def is_editable(self, request: Request) -> bool:
        return False

    def edit_form(self, request: Request) -> list[Block]:
        return []

    async def edited(self, request: Request, boxes: Mapping[str, str], asker: Asker) -> Content | None:
        """Gives what the saved form asks for, or None if it changes nothing."""
        return None

    def repetition(self, request: Request) -> str:
        """Gives a sentence that names an approved request which already does this, if there is one.

        It is asked inside the transaction of the last vote, which then closes the request instead of approving it.
        """
        return ""

    def stands(self, request: Request) -> bool:
        """Tells whether a standing approval may still be used. Its attachments are kept for that long."""
        return True

    def approved(self, request: Request) -> None:  # noqa: B027
        """This is called inside the transaction of the last vote."""


class _Unavailable(RequestKind):
    """Stands in for the kind of a stored request whose feature is not in this bot."""

    name = ""

    def __init__(self, words: Words) -> None:
        self._words = words

    def subject(self, request: Request) -> str:
        return request.kind

    def labels(self, request: Request) -> list[str]:
        return [request.kind]

    def describe(self, request: Request) -> str:
        return f"Request {request.id} needs a feature that this bot does not have, and cannot run."

    def card(self, request: Request, is_copy: bool) -> Card:
        return Card("card.unavailable", self._words("refusal.unavailable"), [])

    def details(self, request: Request) -> list[Block]:
        return []


class Kinds:
    def __init__(self, store: Store, words: Words) -> None:
        self._store, self._unavailable = store, _Unavailable(words)
        self._by_name: dict[str, RequestKind] = {}

    def add(self, kind: RequestKind) -> None:
        """It takes the place of an earlier kind of the same name."""
        self._by_name[kind.name] = kind

    def __iter__(self) -> Iterator[RequestKind]:
        return iter(self._by_name.values())

    def of(self, content: Content) -> RequestKind:
        return self._by_name.get(content.kind, self._unavailable)

    def is_available(self, request: Request) -> bool:
        """Tells whether this bot has the request's feature, and that of the standing approval on which it rests."""
        grant = self._store.requests.get(request.granted_by) if request.granted_by else request
        return request.kind in self._by_name and grant.kind in self._by_name

    def judged(self, content: Content) -> list[Action]:
        return self.of(content).judged(content)

    def repeats(self, content: Content, earlier: Request) -> bool:
        if content.attachments and _hashes(content) != _hashes(earlier):
            return False
        return content.kind == earlier.kind and self.of(content).repeats(content, earlier)

    def digest(self, request: Request) -> str:
        shown = [*self.of(request).shown(request), *_hashes(request)]
        return sha256(json.dumps(shown, sort_keys=True).encode()).hexdigest()[:16]

    def describe(self, request: Request) -> str:
        return self.of(request).describe(request)

    def describe_with_remarks(self, request: Request) -> str:
        """This suits a tool's result, of which the model trusts nothing."""
        return f"{self.describe(request)} {remarks(request)}".strip()


def _hashes(content: Content) -> list[str]:
    return [file.sha256 for file in content.attachments]


def remarks(request: Request) -> str:
    """Gives what a person, a Task or a Job said of the request, which the model must take as quoted."""
    reason = f"Reason: {request.reason}" if request.reason else ""
    return "\n".join(filter(None, [reason, request.steps[0].error, request.steps[0].output]))
