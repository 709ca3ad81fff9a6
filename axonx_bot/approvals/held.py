"""Holds a call to one of the SDK's own tools until a person has decided. It runs inside its turn or not at all."""

import asyncio
from typing import Any

from axonx_bot.approvals.executor import Executor
from axonx_bot.approvals.ledger import Ledger, describe
from axonx_bot.approvals.proposing import Proposer
from axonx_bot.approvals.states import Refusal, is_open_to_clicks
from axonx_bot.store import Store
from axonx_bot.store.proposals import Proposal, State
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Turn
from axonx_bot.wording import Words
from axonx_bot.workers import Later

POLL_SECONDS = 0.1


class HeldCalls:
    def __init__(self, store: Store, ledger: Ledger, proposer: Proposer, executor: Executor, words: Words) -> None:
        self._store, self._ledger, self._proposer = store, ledger, proposer
        self._executor, self._words = executor, words

    def decided_in(self, turn: Turn) -> list[Proposal]:
        """The calls that a person has answered, which a turn that runs again must not ask about twice."""
        proposals = self._store.proposals.of_turn(turn.thread_id, turn.id)
        return [proposal for proposal in proposals if proposal.plan.is_tool and proposal.state is not State.SKIPPED]

    async def objection(self, thread: Thread, turn: Turn, name: str, arguments: dict[str, Any]) -> str | None:
        proposal = await self._proposer.propose_tool(thread, turn.id, turn.user, name, arguments)
        if isinstance(proposal, Refusal):
            return proposal.reason
        while is_open_to_clicks(proposal.state):
            pause = POLL_SECONDS
            try:
                if proposal.state is State.APPROVED and (sending := await self._executor.start(proposal)):
                    self._ledger.move(sending, State.DONE)
                    return None
            except Later as later:
                pause = later.seconds
            await asyncio.sleep(pause)
            proposal = self._store.proposals.get(proposal.id)
        return describe(proposal)

    def close(self, thread_id: int) -> None:
        """Close the cards of a turn that has ended or died, since nothing is left to run them."""
        for proposal in self._store.proposals.open_in(thread_id):
            if proposal.plan.is_tool and is_open_to_clicks(proposal.state):
                self._ledger.move(proposal, State.SKIPPED, detail=self._words("run.turn_ended"))
            elif proposal.plan.is_tool:
                self._ledger.move(proposal, State.FAILED, detail=self._words("run.turn_ended"))
