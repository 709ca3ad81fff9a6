"""Saves a backtest under a name, and removes one."""

import io
import re
from dataclasses import dataclass

from axonx_bot.features import Context
from axonx_bot.features.results.backtest import USUAL_YEAR, Backtests
from axonx_bot.features.results.figures import figures_of
from axonx_bot.features.results.verdicts.judgement import Judgement, judge_run
from axonx_bot.features.strategies.overlap import alphas_of
from axonx_bot.features.strategies.recipes import attachments_of
from axonx_bot.features.strategies.store import Strategies, Strategy, Summary
from axonx_bot.features.strategies.subjects import Subject, Subjects
from axonx_bot.gate.access import GROUP_SECONDS, LookupFailed
from axonx_bot.runs.changed_inputs import given_inputs
from axonx_bot.runs.kept import KeptRun
from axonx_bot.runs.recipes import cleaned_input
from axonx_bot.service import Status
from axonx_bot.service.run_ref import is_short_name
from axonx_bot.support.slack_ids import is_app, is_direct

SHARE = "share_strategy"
_NAME = re.compile(r"[^\W_][\w.-]{0,39}")


@dataclass(frozen=True)
class Consent:
    """A run from a private place is saved only once a person has read this warning and pressed its button."""

    warning: str
    button_value: str
    """This is the number in the run's short name, the Top N and the strategy's name."""


class Saver:
    def __init__(self, context: Context) -> None:
        self._context, self._store, self._words = context, context.store, context.words
        self._strategies, self._subjects = Strategies(context.store), Subjects(context)
        self._backtests = Backtests(context)

    async def save(
        self, name: str, typed: str, machine: str | None, top_n: int | None, user: str, *, has_consent: bool = False
    ) -> Strategy | Consent:
        """Saving the same again changes nothing, so a command or a turn can be repeated after a crash."""
        if not _NAME.fullmatch(name) or is_short_name(name):
            raise self._words.refusal("strategy.bad_name")
        if is_app(user):
            raise self._words.refusal("strategy.by_app")
        subject = await self._subjects.find(typed, machine)
        run = await self._backtests.of(subject.results)
        backtest = await self._backtests.read(run, top_n)
        if same := self._saved_already(name, run, backtest.top_n, user):
            return same
        self._check_no_namesake(name, subject)
        if await self._is_private(subject, user) and not has_consent:
            warning = self._words("strategy.private", run=subject.name, name=name)
            return Consent(warning, f"{subject.name.removeprefix('R')}:{backtest.top_n}:{name}")
        summary, copy = _summary(await judge_run(self._context, run, backtest)), await self._copy(run)
        with self._store.write(durable=True):
            if same := self._saved_already(name, run, backtest.top_n, user):
                return same
            strategy = self._strategies.add(name, user, subject.recipe, summary, copy, alphas_of(backtest))
            self._context.gate.attachments.hold(_holder(strategy), attachments_of(subject.recipe))
        return strategy

    async def remove(self, strategy: Strategy, user: str) -> None:
        approvals = self._context.settings.file.approvals
        approvers = [who for rule in (None, *approvals.rules) for who in approvals.terms_under(rule).approvers]
        try:
            if not await self._context.gate.access.is_listed(user, [strategy.owner, *approvers], GROUP_SECONDS):
                raise self._words.refusal("strategy.not_yours", name=strategy.name)
        except LookupFailed as error:
            raise self._words.refusal("click.no_group") from error
        with self._store.write(durable=True):
            self._strategies.remove(strategy.id)
            self._context.gate.attachments.release(_holder(strategy))

    def _saved_already(self, name: str, backtest: Status, top_n: int, user: str) -> Strategy | None:
        """A name stands for its run, so all names of one run must mean the same portfolio."""
        found = self._strategies.called(name)
        if found and (found.backtest, found.summary.top_n, found.owner) != (backtest.ref, top_n, user):
            raise self._words.refusal("strategy.taken", name=found.name)
        if (other := self._strategies.with_results_of(backtest.ref)) and other.summary.top_n != top_n:
            raise self._words.refusal("strategy.other_size", name=other.name, top_n=other.summary.top_n)
        return found

    def _check_no_namesake(self, name: str, subject: Subject) -> None:
        """The strategy would take the name from a run that has it as its `task_name`."""
        own = {step.run.run_id for step in subject.recipe}
        for other in self._store.ended_runs.called(name):
            if own.isdisjoint((other.run_id, other.parent_run_id)):
                raise self._words.refusal("strategy.namesake", name=name, run=self._context.runs.short_name(other.ref))

    async def _is_private(self, subject: Subject, user: str) -> bool:
        """Only someone who can see a private place may take a run out of it."""
        if subject.strategy:
            return False
        visibility, origins = self._context.slack.visibility, [step.origin for step in subject.recipe if step.origin]
        channels = {origin.channel for origin in origins} | {file.channel for file in attachments_of(subject.recipe)}
        private = [channel for channel in channels if not await visibility.is_public(channel)]
        own = {origin.channel for origin in origins if origin.requester == user}
        for channel in set(private) - own:
            if is_direct(channel) or not await visibility.can_see(user, channel):
                raise self._words.refusal("strategy.unseen", run=subject.name)
        return bool(private)

    async def _copy(self, run: Status) -> KeptRun:
        if isinstance(run, KeptRun):
            return run
        table, daily = await self._backtests.daily(run)
        daily.write_parquet(parquet := io.BytesIO())
        artifacts = run.output_params["artifacts"].items()
        listed = {key: record for key, record in artifacts if record["path"] == str(table.inside)}
        whole = {"input_params": given_inputs(run), "output_params": run.output_params | {"artifacts": listed}}
        cleaned = cleaned_input("", whole, self._context.redactor)
        return KeptRun(**run.model_dump(exclude={"steps", "is_copy", *whole}), **cleaned, daily=parquet.getvalue())


def _holder(strategy: Strategy) -> str:
    return f"strategy-{strategy.id}"


def _summary(judgement: Judgement) -> Summary:
    backtest, verdict = judgement.judged, judgement.verdict
    figures = figures_of(backtest.days, backtest.days_a_year or USUAL_YEAR, backtest.risk_free_rate)
    return Summary(
        top_n=backtest.top_n,
        first_day=backtest.days[0].date,
        last_day=backtest.days[-1].date,
        is_holdout=bool(judgement.holdout_from),
        verdict=verdict.word,
        tries=verdict.tries,
        alpha=verdict.evidence.alpha if verdict.evidence else None,
        net_return=figures.net_return,
        net_sharpe=figures.net_sharpe,
        max_drawdown=figures.max_drawdown,
    )
