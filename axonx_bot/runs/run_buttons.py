"""What the buttons on a running or finished Task do. Cancel and Run again only make another request."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from axonx_bot.actions import Cancel, Preparer, Submit
from axonx_bot.actions.schemas import with_defaults
from axonx_bot.approvals import Access, RequestMaker
from axonx_bot.runs.task_log import TaskLogs
from axonx_bot.service import Service
from axonx_bot.service.task_ids import file_stem
from axonx_bot.store import Store
from axonx_bot.store.runs import Run
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal
from axonx_bot.wording import Words


@dataclass(frozen=True)
class RunClick:
    user: str
    channel: str
    thread_ts: str | None
    number: int
    """The run's row."""


class RunButtons:
    """Its coroutines raise ServiceError where AxonX gives no answer."""

    def __init__(
        self,
        store: Store,
        access: Access,
        service: Service,
        logs: TaskLogs,
        preparer: Preparer,
        maker: RequestMaker,
        redactor: Redactor,
        words: Words,
    ) -> None:
        self._store, self._access, self._service, self._logs = store, access, service, logs
        self._preparer, self._maker, self._redactor, self._words = preparer, maker, redactor, words

    async def post_log(self, click: RunClick) -> Refusal | None:
        run = await self._clicked(click)
        if isinstance(run, Refusal):
            return run
        text = await self._logs.whole(run) or self._words("log.empty")
        self._store.outbox.file(run.thread_id, f"log-{uuid4()}", f"{file_stem(run.task_id)}.log", text.encode())
        return None

    async def propose_cancel(self, click: RunClick) -> Refusal | None:
        run = await self._clicked(click)
        if isinstance(run, Refusal):
            return run
        return await self._propose(run, click.user, Cancel.job, {"task_id": run.task_id, "run_id": run.run_id})

    async def propose_again(self, click: RunClick) -> Refusal | None:
        run = await self._clicked(click)
        if isinstance(run, Refusal):
            return run
        arguments = self._store.steps.get(run.step_id).action.arguments if run.step_id else await self._inputs_of(run)
        if isinstance(arguments, Refusal):
            return arguments
        # Under the same name it would erase the results of the run that it repeats.
        unnamed = {key: value for key, value in arguments.items() if key != "task_name"}
        return await self._propose(run, click.user, Submit.job, unnamed)

    async def _inputs_of(self, run: Run) -> dict[str, Any] | Refusal:
        """Of a run that was started elsewhere. Nobody has shown them in Slack, and a card would show them whole."""
        status = await self._service.status(run.task_id, run.target)
        if not status or status.run_id != run.run_id:
            return Refusal(self._words("click.run_gone"))
        if status.unread:
            return Refusal(status.unread)
        draft = await self._preparer.draft(Submit.job, run.target, {"task": status.reg_name})
        if isinstance(draft, Refusal):
            return draft
        defaults = with_defaults({}, draft.schema).items()
        inputs = dict(item for item in status.input_params.items() if item not in defaults)
        shown = literal(inputs)
        if self._redactor.log(shown) != shown:
            return Refusal(self._words("click.private_inputs"))
        return {**draft.arguments, **inputs}

    async def _propose(self, run: Run, user: str, job: str, arguments: Mapping[str, Any]) -> Refusal | None:
        return await self._maker.propose_new(self._store.threads.get(run.thread_id), user, job, run.target, arguments)

    async def _clicked(self, click: RunClick) -> Run | Refusal:
        run = self._store.runs.find(click.number)
        if run is None or not self._store.threads.get(run.thread_id).is_at(click.channel, click.thread_ts):
            return Refusal(self._words("click.unknown"))
        if not (key := await self._access.refusal(click.user, click.channel)):
            return run
        refusal = Refusal(self._words(key))
        if run.request_id:
            self._store.audit.add("refused", self._store.requests.get(run.request_id), click.user, refusal.reason)
        return refusal
