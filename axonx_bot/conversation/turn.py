"""One turn, from its messages to a stored answer: route, prompt, session, model."""

import asyncio
import logging
from dataclasses import replace

from axonx_bot.agent import Broken, CannotResume, Failure, Listener, Result, Session
from axonx_bot.conversation import context
from axonx_bot.conversation.parts import Parts, Reply
from axonx_bot.conversation.prompt import Question, earlier_messages, read_question
from axonx_bot.conversation.routes import Routed, Router
from axonx_bot.conversation.tags import tag
from axonx_bot.conversation.toolbox import Toolbox
from axonx_bot.conversation.trace import Trace
from axonx_bot.store.outbox import Kind
from axonx_bot.store.threads import Thread
from axonx_bot.store.turns import Ending, Turn, TurnState
from axonx_bot.text import shorten

log = logging.getLogger(__name__)


class TurnRun:
    def __init__(self, parts: Parts, router: Router, turn: Turn, reply: Reply) -> None:
        self._parts, self._store, self._router, self._turn, self._reply = parts, parts.store, router, turn, reply
        self._trace = Trace(parts.words)
        self._deadline = asyncio.timeout(parts.settings.file.turns.timeout)
        self._is_stopped = False
        self._question = Question()
        self._text = ""
        self._session: Session | None = None
        self._gauge = context.Gauge(parts, 0, self._question.prompt)

    def stop(self) -> None:
        self._is_stopped = True
        if not self._deadline.expired():
            self._deadline.reschedule(0)

    async def run(self) -> None:
        """Store how the turn ended. It raises only for a fault of ours, and the queue then runs it once more."""
        result = Result()
        try:
            async with self._deadline:
                result = await self._ask()
        except TimeoutError:
            if not self._deadline.expired():
                raise
            ending = Ending.STOPPED if self._is_stopped else Ending.TIMED_OUT
        except Broken as fault:
            log.error("The agent process failed twice: %s", fault)
            ending = Ending.CRASHED
        else:
            self._text = result.text() or self._text
            failures = {None: Ending.ANSWERED, Failure.OVER_BUDGET: Ending.TURN_CAP}
            ending = failures.get(result.failure, Ending.MODEL_ERROR)
        if ending is Ending.ANSWERED and not self._text.strip():
            ending = Ending.EMPTY
        error = shorten(self._parts.redactor.output(result.error), 300) if ending is Ending.MODEL_ERROR else ""
        if result.failure is Failure.BAD_KEY:
            error = self._parts.words("turn.bad_key")
        # A process that died took this turn's part of the transcript with it.
        session = self._session if ending is not Ending.CRASHED else None
        heard_by = session if session and session.transcript.path.exists() else None
        self._save(ending, error, heard_by.id if heard_by else None)
        self._record(ending, error)
        if heard_by and self._thread.session_turns == 1:
            await heard_by.set_title(f"Slack: {self._thread.title}")

    @property
    def _thread(self) -> Thread:
        return self._store.threads.get(self._turn.thread_id)

    async def _ask(self) -> Result:
        self._question = await read_question(self._parts, self._thread, self._turn)
        routed = await self._router.route(self._thread, self._question.plain, self._trace)
        result = await self._ask_in_live_process(routed)
        # A summary may make room. If it does not, a new session will.
        for recover in (context.compact, context.replace_session):
            if result.failure is Failure.TOO_LONG and self._thread.session_turns:
                await recover(self._parts, self._turn)
                result = await self._ask_in_live_process(routed)
        if result.failure is Failure.TOO_LONG:
            # The message itself is too long, and kept whole it would fail the thread's next turns too.
            self._question = replace(self._question, spoken=tag("news", "A message was too long to answer."))
            await context.replace_session(self._parts, self._turn)
        return result

    async def _ask_in_live_process(self, routed: Routed) -> Result:
        try:
            return await self._ask_in_session(routed)
        except Broken as error:
            log.warning("The agent process failed; going on in a new one: %s", error)
            self._parts.held.close(self._turn.thread_id)
            return await self._ask_in_session(routed)

    async def _ask_in_session(self, routed: Routed) -> Result:
        await context.make_room(self._parts, self._turn, self._question.prompt.text)
        try:
            return await self._ask_once(routed)
        except CannotResume as error:
            log.warning("Session %s cannot be resumed: %s", self._thread.session_id, error)
            await context.replace_session(self._parts, self._turn)
            return await self._ask_once(routed)

    async def _ask_once(self, routed: Routed) -> Result:
        parts, thread, turn = self._parts, self._thread, self._turn
        sections = [
            await earlier_messages(parts, thread, turn),
            context.recap(parts, thread),
            context.already_proposed(parts, turn),
            routed.briefing,
            self._question.prompt.text,
        ]
        prompt = replace(self._question.prompt, text="\n".join(filter(None, sections)))
        gauge = self._gauge = context.Gauge(parts, thread.context_tokens, prompt)
        is_follow_up = self._question.is_follow_up
        toolbox = Toolbox(parts, thread, turn, routed.route, self._reply, self._trace, gauge, is_follow_up)
        listener = Listener(self._show, context.usage_counter(parts, turn), gauge.count)
        async with parts.pool.lease(thread.session_id) as self._session:
            if thread.session_id is None:
                with self._store.write():
                    self._store.threads.set_session(thread.id, self._session.id)
                    self._store.threads.update(thread.id, title=thread.title or self._question.title)
            return await self._session.ask(prompt, toolbox, listener)

    def _show(self, text: str) -> None:
        self._text = text
        self._reply.show(text)

    def _record(self, ending: Ending, error: str) -> None:
        result = self._session.result if self._session else Result()
        replies = list(result.replies.values())
        if result.unfinished:
            replies.append({"text": result.unfinished, "calls": []})
        if ending in (Ending.TIMED_OUT, Ending.CRASHED, Ending.TURN_CAP):
            error = ending
        self._parts.recorder.model(self._question.last_words, replies, error=error, stopped=ending is Ending.STOPPED)

    def _save(self, ending: Ending, error: str, heard_by: str | None) -> None:
        store, thread, spent = self._store, self._thread, self._store.turns.get(self._turn.id)
        self._trace.add("tokens", input=spent.input_tokens, output=spent.output_tokens, cost=spent.cost_usd)
        self._trace.add("session", session=heard_by or "–")
        with store.write():
            store.turns.update(
                self._turn.id,
                state=TurnState.ANSWERED,
                ending=ending,
                error=error,
                question=self._question.spoken,
                answer=self._text,
                steps=self._trace.steps,
                session_id=heard_by,
            )
            if heard_by:
                tokens = self._gauge.used + context.tokens(self._text)
                store.threads.count_turn(thread.id)
                store.threads.update(thread.id, context_tokens=tokens, compacted=False)
                if not thread.session_turns:
                    store.outbox.draw(thread.id, Kind.TITLE)
