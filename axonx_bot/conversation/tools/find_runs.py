"""Find runs by person, Task, state, time or inputs."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from axonx_bot.approvals.access import LookupFailed
from axonx_bot.conversation.run_search import Match, RunSearch, Search
from axonx_bot.conversation.tools.fitting import Fitter, as_json, size_of
from axonx_bot.conversation.tools.period import FORMS, read_period
from axonx_bot.conversation.tools.result_size import FULL, result_limit
from axonx_bot.conversation.tools.tool import Caller, OwnTool
from axonx_bot.reports.headlines import headlines
from axonx_bot.reports.table_queries import TableQueries
from axonx_bot.reports.task_tables import tables_of
from axonx_bot.runs.progress import progress_of
from axonx_bot.runs.queries import STATES
from axonx_bot.runs.telling_inputs import Detail, details, inputs_line, telling_inputs
from axonx_bot.service import Service
from axonx_bot.store import Store
from axonx_bot.support.redaction import Redactor
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import shorten

PAGE = 20
# Said whether or not anything was left out, or the note itself would give a private thread away.
PRIVACY = (
    "`who` and `thread` are known only for runs started through this bot, in places that everyone here can see. "
    "In a direct message a person also gets their own private ones."
)
GONE = "AxonX does not list this run now. Its ID may have passed to a newer one."


@dataclass(frozen=True)
class FindRuns(OwnTool):
    store: Store
    service: Service
    search: RunSearch
    queries: TableQueries
    redactor: Redactor

    name = "find_runs"
    description = (
        "Find runs on all machines, newest first, with their Task IDs, the inputs that are not defaults, result or "
        "error, who started them and a link to the thread. Start here when you have no Task ID."
    )
    properties: ClassVar = {
        "who": {"type": "string", "description": "A person's name or ID, or me."},
        "task": {"type": "string", "description": "Any part of the Task ID, such as backtest."},
        "state": {"enum": list(STATES)},
        "since": {"type": "string", "description": FORMS},
        "inputs": {"type": "object", "description": "Values that the run must have had."},
        "limit": {"type": "integer", "minimum": 1, "maximum": PAGE},
        "offset": {"type": "integer", "minimum": 0},
    }
    needs = "list_task_statuses"

    async def run(self, arguments: dict[str, Any], caller: Caller) -> str | Refusal:
        if not caller.gauge.allows_read():
            return Refusal(FULL)
        user, offset = caller.turn.user, int(arguments.pop("offset", 0))
        limit = int(arguments.pop("limit", PAGE))
        now = datetime.fromtimestamp(self.store.now(), await self._zone(user))
        since = arguments.pop("since", "").strip()
        try:
            start, end = read_period(since, now) if since else (None, None)
        except ValueError as error:
            return Refusal(str(error))
        found = await self.search.find(Search(**arguments, start=start, end=end), user, caller.thread.channel)
        page = found.runs[offset : offset + limit]
        known = await details(self.service, [(match.target, match.status) for match in page if match.status])
        whole = [(m.target, known[m.status.run_id].status) for m in page if m.status and m.status.run_id in known]
        succeeded = [(target, status) for target, status in whole if status.state == "succeeded"]
        results = await headlines(self.queries, succeeded)
        answer = {
            "now": f"{now:%A %Y-%m-%d %H:%M%:z}",
            "total": len(found.runs),
            "machines_that_did_not_answer": found.silent,
            "people_with_such_runs": found.other_people,
            "similar_task_ids": found.similar_ids,
            "note": PRIVACY,
            "tables": {s.reg_name: list(tables) for target, s in succeeded if (tables := tables_of(s, target))},
            "runs": [await self._row(match, known, results, now) for match in page],
        }
        shown = {key: value for key, value in answer.items() if value or key in ("total", "runs")}
        return as_json(self._fitted(shown, offset, len(found.runs), result_limit(caller.gauge)))

    def _fitted(self, answer: dict[str, Any], offset: int, total: int, limit: int) -> dict[str, Any]:
        """Drops whole runs from the end, so that `next_offset` is the one way to read on."""
        rows, fitter = answer["runs"], Fitter(self.redactor.prose, lambda *_: "`status` has all of a run")
        while True:
            following = offset + len(rows)
            page = answer | {"runs": rows} | ({"next_offset": following} if following < total else {})
            if len(rows) <= 1 or size_of(page) <= limit:
                fitted: dict[str, Any] = fitter.fit(page, limit)
                return fitted
            rows = rows[:-1]

    async def _row(
        self, match: Match, known: dict[str, Detail], results: dict[str, str], now: datetime
    ) -> dict[str, str]:
        row = {"task_id": match.task_id, "target": match.target, "state": match.state}
        row["submitted"] = f"{datetime.fromtimestamp(match.at, now.tzinfo):%Y-%m-%d %H:%M}" if match.at else ""
        row["who"] = await self.search.name(match.requester) if match.requester else ""
        if match.status:
            detail = known.get(match.status.run_id)
            row["inputs"] = inputs_line(detail.inputs, self.redactor) if detail else "(could not be read)"
            row["result"] = self.redactor.log(results.get(match.status.run_id, ""))
            row["error"] = progress_of(detail.status if detail else match.status, 0, self.redactor).error
        elif match.action:
            row["inputs"] = inputs_line(telling_inputs(match.action.arguments, match.action.schema), self.redactor)
            row |= {"error": match.records[0].progress.error, "note": GONE}
        row["thread"] = self.search.link(match.records[0]) if match.records else ""
        return {key: shorten(value, 400) for key, value in row.items() if value}

    async def _zone(self, user: str) -> tzinfo:
        with suppress(LookupFailed):
            return ZoneInfo((await self.search.directory.person(user)).timezone or "UTC")
        return UTC
