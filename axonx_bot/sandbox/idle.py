"""Whether a bot has anything left to do, read from its database, which may be another process's."""

from axonx_bot.features.alerts.store import Alerts
from axonx_bot.features.plans.kind import PlanKind
from axonx_bot.features.results.store import OwedReports
from axonx_bot.features.schedules.store import Firings
from axonx_bot.features.studies.store import Studies
from axonx_bot.gate.due_steps import due_steps
from axonx_bot.store import Store
from axonx_bot.store.inbox import ItemState
from axonx_bot.store.requests import RequestState


def has_work_due(store: Store, *, tasks: bool, held_turns: int = 0) -> bool:
    """`held_turns` open turns, and the messages that wait behind them, do not count.

    With `tasks`, following each run to its end and drawing its progress count too.
    """
    with store.snapshot():
        answering = store.turns.threads_with_open_turn()
        return bool(
            len(answering) != held_turns
            or store.inbox.threads_with(ItemState.NEW)
            or set(store.inbox.threads_with(ItemState.WAITING)) - set(answering)
            or store.held_clicks.clicks
            or store.interactions.unhandled()
            or store.requests.to_notify()
            or any(firing.request_id is None for firing in Firings(store).unfinished())
            or any(_awaits_its_result(store, firing.request_id) for firing in Firings(store).unfinished())
            or any(tasks or not due.step.is_queued for due in due_steps(store.requests, store.now()))
            or any(store.requests.get(id).is_all_over for id in store.requests.awaiting_conclusion(PlanKind.name))
            or (tasks and Studies(store).unfinished_ids())
            or (tasks and Alerts(store).any_left())
            or (tasks and OwedReports(store).to_try())
            or store.outbox.is_behind(urgent_only=not tasks)
            or (tasks and store.runs.targets())
        )


def _awaits_its_result(store: Store, request_id: int | None) -> bool:
    fired = store.requests.readable(request_id or 0)
    return bool(fired and fired.is_all_over and fired.state is RequestState.APPROVED and fired.concluded_at is None)
