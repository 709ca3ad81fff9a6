"""The checks of all that goes through the outbox. Each writes rows as the bot would, and has its sender draw them."""

import asyncio
import time
from dataclasses import replace

from axonx_bot.actions import CallJob, Cancel, Submit, ToolCall
from axonx_bot.conversation import FileSkipped
from axonx_bot.settings.plan_format import Plan, PlanStep
from axonx_bot.slack.intake.files import file_of
from axonx_bot.slack.trial.trial_thread import Differs, Tolerated, TrialThread, text_in
from axonx_bot.store.outbox import Kind, Notice
from axonx_bot.store.requests import Content, Request, RequestState
from axonx_bot.store.runs import Progress, RunState
from axonx_bot.store.steps import NewStep, StepState
from axonx_bot.wording import Words

SHARING_SECONDS = 20.0  # Slack scans a file before it shows it
TABLE_ROWS, TABLE_COLUMNS = 51, 15  # about the largest that a comparison has
PLAN_TASKS = 50
_TASK_ID = "base#sample#doctor"
_SUBMIT = Submit(
    arguments={"task": "sample", "task_name": "doctor", "codes": [f"{600000 + n}.SH" for n in range(200)]},
    schema={"properties": {"days": {"default": 250}}},
    task_type="base",
)


async def approval_cards(thread: TrialThread) -> str:
    actions = {
        "sample-submit": replace(_SUBMIT, arguments={"note": "sample-submit", **_SUBMIT.arguments}),
        "sample-cancel": Cancel(arguments={"task_id": _TASK_ID, "run_id": "sample-cancel"}),
        "sample-job": CallJob(job="python", arguments={"code": "# sample-job\nprint(1)\n"}),
        "sample-tool": ToolCall(job="Bash", arguments={"command": "echo sample-tool"}),
    }
    for action in actions.values():
        _ask(thread, Content([NewStep(action)]))
    await _send_and_find(thread, *actions)
    return "for a submit, a cancel, a Job and a tool, with their buttons"


async def task_cards(thread: TrialThread) -> str:
    store, me, request = thread.store, thread.me.user, _ask(thread, Content([NewStep(_SUBMIT)]))
    await thread.send_outbox()
    [own] = _start(thread, request)
    watched = store.runs.add(thread.row.id, None, "", _TASK_ID, "watched", me)

    async def show(*phrases: str) -> None:
        for run in (own, watched):
            store.outbox.draw(thread.row.id, *store.runs.get(run).card)
        await _send_and_find(thread, *phrases)

    for run in (own, watched):
        store.runs.set_progress(run, RunState.RUNNING, Progress(f"sample-step-{run} 40%", "loss 0.25", 120))
    await show(f"sample-step-{own}", f"sample-step-{watched}")
    store.runs.end(own, RunState.FAILED, Progress("fit", seconds=150, error="sample-error", log_tail="INFO fit"), "")
    store.runs.end(watched, RunState.SUCCEEDED, Progress(seconds=150, outputs="sample-output: 1"), "")
    await show("sample-error", "sample-output")
    return "are redrawn as approved, watched, running, failed and succeeded"


async def plan_card(thread: TrialThread) -> str:
    days = list(range(1, PLAN_TASKS + 1))
    plan = Plan(title="sample-plan", steps=(PlanStep(name="test", task="sample", sweep={"days": days}),))
    steps = [NewStep(replace(_SUBMIT, arguments={"task": "sample", "days": n}), "test", {"days": n}) for n in days]
    request = _ask(thread, Content(steps, plan=plan))
    await _send_and_find(thread, plan.title)
    for run in _start(thread, request):
        thread.store.runs.set_progress(run, RunState.RUNNING, Progress("sample-board 40%"))
    thread.store.outbox.draw(thread.row.id, Kind.REQUEST, request.id)
    await _send_and_find(thread, "sample-board")
    return f"is drawn for approval, then as a board of {PLAN_TASKS} Tasks"


async def table(thread: TrialThread) -> str:
    cell = Words("zh")("doctor.cell")
    rows = [[f"{cell}{row:02}.{column:02}" for column in range(TABLE_COLUMNS)] for row in range(TABLE_ROWS)]
    thread.store.outbox.notice(thread.row.id, "table", Notice(thread.words("doctor.table"), "sample-detail", rows))
    await _send_and_find(thread, "sample-detail", rows[0][0], rows[-1][-1])
    return f"{TABLE_ROWS} rows of {TABLE_COLUMNS} cells, under a notice"


async def file_up(thread: TrialThread) -> str:
    thread.store.outbox.file(thread.row.id, "file", "sample.log", _file_data())
    await thread.send_outbox()
    deadline = time.monotonic() + SHARING_SECONDS
    while not any(message.get("files") for message in await thread.read()):
        if time.monotonic() > deadline:
            raise Differs(f"Slack took the file, and had not shown it after {SHARING_SECONDS:.0f} s")
        await asyncio.sleep(1)
    return "appears in the thread"


async def file_down(thread: TrialThread) -> str:
    if not (files := [file for message in await thread.read() for file in message.get("files", ())]):
        raise Tolerated("not tried, since no file went up")
    try:
        _, data = await thread.chat.download(file_of(files[0]), 2**20)
    except FileSkipped as skipped:
        raise Differs(f"it is {Words('en')(str(skipped), megabytes=1).rstrip('.')}") from skipped
    if data != _file_data():
        raise Differs("other bytes come down than went up")
    return "the same bytes come back"


async def reaction(thread: TrialThread) -> str:
    thread.store.outbox.draw(thread.row.id, Kind.REACTION, thread.ts)
    await thread.send_outbox()
    return "is added"


async def status(thread: TrialThread) -> str:
    thread.store.threads.set_title(thread.row.id, "axonx-bot doctor")
    for kind in (Kind.STATUS, Kind.TITLE):
        thread.store.outbox.draw(thread.row.id, kind)
        await thread.send_outbox()
    return "are set"


def _ask(thread: TrialThread, content: Content) -> Request:
    request = thread.store.requests.add(thread.row.id, None, content, thread.me.user, 3600)
    thread.store.outbox.draw(thread.row.id, Kind.REQUEST, request.id)
    return request


def _start(thread: TrialThread, request: Request) -> list[int]:
    """Writes the rows of a request that was approved and sent, and gives its runs. Nothing reaches AxonX."""
    store, me = thread.store, thread.me.user
    store.requests.save(request, replace(request, state=RequestState.APPROVED, votes=(me,)))
    for step in request.steps:
        store.steps.move(step, StepState.DONE)
    return [store.runs.add(thread.row.id, step, "", _TASK_ID, str(step.id), me) for step in request.steps]


async def _send_and_find(thread: TrialThread, *phrases: str) -> None:
    await thread.send_outbox()
    shown = text_in(await thread.read())
    if missing := [phrase for phrase in phrases if phrase not in shown]:
        raise Differs(f"Slack accepts it, but it comes back without {missing[0]}")


def _file_data() -> bytes:
    return f"{Words('zh')('doctor.line')}\n".encode() * 100
