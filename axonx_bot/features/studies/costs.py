"""Counts what one turn of a search costs, for the study and also for its thread and the day.

The CLI states a cost only when a turn ends, which one that is killed never does. So each request is charged at once by
an estimate, and the stated cost then takes the place of the estimates.
"""

from collections.abc import Callable
from functools import cached_property

from axonx_bot.agent import Listener, Usage
from axonx_bot.conversation.context import usage_counter
from axonx_bot.features.studies.grant import Approved
from axonx_bot.features.studies.store import Studies
from axonx_bot.store.turns import Turn

CHARS_A_TOKEN, REPLY_TOKENS = 3, 2000
"""Both err on the dear side."""


class TurnCost:
    def __init__(self, study: Approved, price: Callable[[int, int], float], prompt_chars: int) -> None:
        self._study, self._store, self._price = study, study.store, price
        self._tokens, self._estimated = prompt_chars // CHARS_A_TOKEN, 0.0
        self.listener = Listener(on_request=self._estimate, on_usage=self._settle)

    @cached_property
    def _turn(self) -> Turn:
        approval = self._study.approval
        return self._store.turns.add_aside(approval.thread_id, approval.requesters[0])

    def _estimate(self) -> None:
        usd, turn = self._price(self._tokens, REPLY_TOKENS), self._turn
        with self._store.write():
            Studies(self._store).add_cost(self._study.id, usd)
            self._store.turns.add_usage(turn, 0, 0, usd)
        self._estimated += usd
        self._tokens += REPLY_TOKENS  # The next request holds this reply.

    def _settle(self, usage: Usage) -> None:
        if not (usage.input_tokens or usage.cost_usd):
            return
        turn = self._turn
        with self._store.write():
            Studies(self._store).add_cost(self._study.id, usage.cost_usd - self._estimated)
            self._store.turns.add_usage(turn, 0, 0, -self._estimated)
            usage_counter(self._store, turn)(usage)
            self._study.redraw(urgent=False)
        self._estimated = 0.0
