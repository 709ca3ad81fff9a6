"""The agent's two tools for strategies. The reports and comparisons take a strategy's name as they take a run's."""

from functools import partial
from typing import Literal

from axonx_bot.conversation.tools.tool import Arguments, Caller, OwnTool
from axonx_bot.features import Context
from axonx_bot.features.results.posting import post_report
from axonx_bot.features.strategies.listing import StrategyList, announce, recipe_text
from axonx_bot.features.strategies.memo import Memos
from axonx_bot.features.strategies.proposals import Proposal
from axonx_bot.features.strategies.reproduction import Reproductions
from axonx_bot.features.strategies.saving import SHARE, Consent, Saver
from axonx_bot.features.strategies.store import Strategies, Strategy
from axonx_bot.features.strategies.subjects import Subjects
from axonx_bot.features.strategies.tracking import TrackArguments, Tracker
from axonx_bot.gate.kinds import Asker
from axonx_bot.store.outbox import Notice
from axonx_bot.support.refusals import Refusal
from axonx_bot.support.text import literal, shorten
from axonx_bot.wording import Words

MOST_LISTED = 40
MAX_FORMULA = 120
_ENGLISH = Words("en")
_NEXT = "use_strategy can reproduce or track it, or write it up (memo). compare_backtests shows how a run differs."


class _Save(Arguments):
    name: str
    task_id: str
    top_n: int | None = None


class _Choice(Arguments):
    name: str = ""
    action: Literal["show", "reproduce", "memo", "track"] | None = None


class _Use(TrackArguments, _Choice):
    pass


class SaveStrategy(OwnTool[_Save]):
    name = "save_strategy"
    description = "Name a backtest and keep it. No card; removable."
    arguments = _Save
    job = "preview_file"

    def __init__(self, context: Context) -> None:
        self._context = context

    async def run(self, arguments: _Save, caller: Caller) -> str:
        context, words, thread_id = self._context, self._context.words, caller.thread.id
        saved = await Saver(context).save(arguments.name, arguments.task_id, None, arguments.top_n, caller.turn.user)
        if isinstance(saved, Consent):
            notice = Notice(saved.warning, buttons=[(words(f"button.{SHARE}"), SHARE, saved.button_value)])
            context.store.outbox.notice(thread_id, f"share-{caller.turn.id}-{arguments.name}", notice)
            return "Not saved yet. It ran in a private place, so a person must press the button that is now posted."
        announce(context, thread_id, saved)
        return f"Saved. {await _described(context, saved)}"


class UseStrategy(OwnTool[_Use]):
    name = "use_strategy"
    description = "List saved strategies, or act on one or a run. memo writes it up; track reruns it on new days."
    arguments = _Use
    job = "submit"

    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store

    async def run(self, arguments: _Use, caller: Caller) -> str:
        context, name, user = self._context, arguments.name, caller.turn.user
        options = arguments.model_dump(exclude={"name", "action"}, exclude_defaults=True)
        if options and arguments.action != "track":
            raise Refusal(f"Only the action track takes {' and '.join(options)}.")
        if arguments.action in (None, "show"):
            return await self._look_up(name)
        if not name.strip():
            raise Refusal(f"Give the `name` of a strategy or a run.\n{await self._look_up('')}")
        if arguments.action == "reproduce":
            told = await self._propose(await Reproductions(context).proposal(name, None), caller)
            return f"{told}\nIts result will say whether it is identical, so add no comparison."
        if arguments.action == "track":
            return await self._propose(await Tracker(context).proposal(name, None, options, user), caller)
        report = await Memos(context).write(name, None, user, caller.thread.channel)
        post_report(self._store, caller.thread.id, f"turn-{caller.turn.id}", report)
        return f"Posted. {report.figures}"

    async def _propose(self, proposal: Proposal, caller: Caller) -> str:
        gate, thread, user = self._context.gate, caller.thread, caller.turn.user
        prepare = partial(proposal.prepare, Asker.in_thread(thread, user))
        request = await gate.maker.propose(thread, caller.turn.id, user, proposal.draft, prepare)
        caller.trace.add("request", number=request.id, job=self.name)
        if proposal.note:
            self._store.outbox.notice(thread.id, f"note-{request.id}", Notice(proposal.note, is_plain=True))
        return f"{gate.kinds.describe_with_remarks(request)}\n{proposal.note}".strip()

    async def _look_up(self, name: str) -> str:
        context, subjects, strategies = self._context, Subjects(self._context), Strategies(self._store)
        if strategy := subjects.saved(name):
            return await _described(context, strategy)
        if not (found := strategies.newest_first(name)):
            if not name:
                return "No strategy is saved."
            try:
                subject = await subjects.find(name, None)
            except Refusal as refusal:
                raise Refusal(f"{refusal.reason}\n{await self._look_up('')}") from None
            if subject.strategy:
                return await _described(context, subject.strategy)
            return f"{subject.name} is not saved. Its recipe:\n{recipe_text(subject.recipe)}"
        rows = [await _row(context, strategy) for strategy in found[:MOST_LISTED]]
        more = (
            [f"{len(found) - len(rows)} older ones are left out. Give a part of a name."] if found[len(rows) :] else []
        )
        return "\n".join(["Saved strategies, newest first:", *rows, *more])


async def _row(context: Context, strategy: Strategy) -> str:
    """A name can mislead, so the formula stands beside it."""
    row = StrategyList(context).row(strategy, await context.slack.directory.name(strategy.owner), _ENGLISH)
    formula = strategy.recipe[-1].inputs.get("formula")
    return f"{row} · formula {shorten(literal(formula), MAX_FORMULA)}" if formula else row


async def _described(context: Context, strategy: Strategy) -> str:
    gaps = StrategyList(context).gaps(strategy, _ENGLISH)
    return "\n".join([await _row(context, strategy), *gaps, _NEXT, "Recipe:", recipe_text(strategy.recipe)])
