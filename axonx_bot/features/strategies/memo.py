"""Writes one HTML file about a backtest, for a reader outside Slack. It has no script, and loads nothing."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from html import escape
from pathlib import Path

from axonx_bot.features import Context
from axonx_bot.features.results.backtest import Backtests
from axonx_bot.features.results.cautions import formula_lines
from axonx_bot.features.results.posting import File, Report
from axonx_bot.features.results.prices_sheet import prices_sheets
from axonx_bot.features.results.reports import Reports
from axonx_bot.features.results.verdicts.holdouts import Holdouts
from axonx_bot.features.strategies.listing import StrategyList
from axonx_bot.features.strategies.recipes import RecipeStep, hashes_of
from axonx_bot.features.strategies.subjects import Subject, Subjects
from axonx_bot.service import Status
from axonx_bot.store.outbox import Notice
from axonx_bot.support.text import literal, visible, well_formed

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_EMOJI = re.compile("[✅❔🚩➖] ")
"""The reader's machine may have no font for these, and the verdict's word follows each."""
_STYLE = Path(__file__).with_name("style.css").read_text(encoding="utf-8")


class Memos:
    """The verdict and the figures are those that Slack would show now, so the memo cannot say anything else."""

    def __init__(self, context: Context) -> None:
        self._context, self._words, self._slack = context, context.words, context.slack
        self._subjects, self._reports, self._backtests = Subjects(context), Reports(context), Backtests(context)

    async def write(self, typed: str, machine: str | None, user: str, channel: str) -> Report:
        subject, words = await self._subjects.find(typed, machine), self._words
        run = await self._backtests.of(subject.results)
        verdict, figures = await self._reports.verdict(run), await self._reports.report(run)
        formula = formula_lines(await self._backtests.read(run), self._context.redactor.output, words)
        heading, *said = [line for line in _lines(verdict) if line != words("overlap.saved", name=subject.name)]
        notes = [line for line in _lines(figures)[1:] if line not in (*formula, *said)]
        if holdout := Holdouts(self._context.store).of_run(run.ref):
            notes.insert(0, words("memo.searched", start=holdout.first_day))
        today = f"{datetime.fromtimestamp(self._context.store.now(), UTC):%Y-%m-%d}"
        steps = [self._step(number, step) for number, step in enumerate(subject.recipe, 1)]
        hashes = _table([(words("memo.file"), words("memo.hash")), *hashes_of(subject.recipe).items()])
        limits = "".join(f"<li>{_marked(line)}</li>" for line in words("memo.limits_text").splitlines())
        sections = {
            "memo.verdict": [
                f'<div class="verdict">{"".join(map(_paragraph, said))}</div>',
                *_exhibits(verdict, words("memo.alpha_chart")),
            ],
            "memo.tries": [_paragraph(words("memo.tries_text")), *await self._when_saved(subject)],
            "memo.figures": [*map(_paragraph, notes), *_exhibits(figures, words("memo.equity_chart"))],
            "memo.data": [*(_paragraph(line) for step in subject.recipe for line in self._about_prices(step)), hashes],
            "memo.recipe": steps,
            "memo.approvals": [await self._approvals(subject, user, channel)],
            "memo.limits": [f"<ul>{limits}</ul>"],
        }
        sections = {key: parts for key, parts in sections.items() if any(parts)}
        title = escape(words("memo.title", name=subject.name))
        page = [
            f'<!doctype html>\n<html lang="{self._context.settings.axonx.language}"><head><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title><style>{_STYLE}</style></head><body><h1>{title}</h1>",
            f'<p class="byline">{_marked(heading)}<br>{escape(words("memo.byline", date=today))}</p>',
            *map(_paragraph, formula),
            *(f"<section><h2>{escape(words(key))}</h2>{''.join(parts)}</section>" for key, parts in sections.items()),
            "</body></html>",
        ]
        file = File(f"{subject.name}-memo.html", well_formed("\n".join(page)).encode())
        told = f"The memo {file.name} has this verdict, and the figures, charts, recipe, approvers and limits."
        return Report([file], f"{told}\n{verdict.figures}")

    async def _when_saved(self, subject: Subject) -> list[str]:
        if not (strategy := subject.strategy):
            return []
        listing = StrategyList(self._context)
        row = listing.row(strategy, "\0", self._words)  # The owner's name is put in last, so that it is no markup.
        owner = escape(visible(await self._slack.directory.name(strategy.owner)))
        gaps = [f"<p>{escape(gap)}</p>" for gap in listing.gaps(strategy, self._words)]
        return [_paragraph(row).replace("\0", owner), *gaps]

    def _about_prices(self, step: RecipeStep) -> Sequence[str]:
        run = Status(task_id=step.run.task_id, run_id=step.run.run_id, state="succeeded", output_params=step.prices)
        return prices_sheets(run, self._context.redactor.output)(self._words)[0].lines[1:] if step.prices else []

    def _step(self, number: int, step: RecipeStep) -> str:
        words = self._words
        heading = f"{number}. {step.name} ({self._context.runs.short_name(step.run)})"
        rows = [(words("memo.input"), words("report.value"))]
        rows += [("source_tasks", ", ".join(step.sources))] if step.sources else []
        rows += [(name, value if isinstance(value, str) else literal(value)) for name, value in step.inputs.items()]
        return f"<h3>{escape(heading)}</h3>{_table(rows)}"

    async def _approvals(self, subject: Subject, user: str, here: str) -> str:
        """Who asked in a private place is told only there, unless they have saved the run for everyone."""
        words, name = self._words, self._slack.directory.name
        channels = {step.origin.channel for step in subject.recipe if step.origin}
        shown = channels if subject.strategy else await self._slack.visibility.fit_to_show(channels, user, here)
        rows = [(words("memo.task"), words("memo.asked_by"), words("memo.approved_by"))]
        for step in subject.recipe:
            if (origin := step.origin) and origin.channel in shown:
                approvers = ", ".join([await name(person) for person in origin.approvers])
                rows.append((step.name, await name(origin.requester), approvers))
            else:
                rows.append((step.name, words("memo.unknown"), words("memo.unknown")))
        has_unknown = any(words("memo.unknown") in row for row in rows)
        return _table(rows) + (_paragraph(words("memo.unknown_text")) if has_unknown else "")


def _lines(report: Report) -> list[str]:
    return [line for message in report.messages if isinstance(message, Notice) for line in message.text.split("\n")]


def _exhibits(report: Report, description: str) -> Iterable[str]:
    for message in report.messages:
        if isinstance(message, Notice):
            yield _table(message.table)
        else:
            yield f'<img alt="{escape(description)}" src="data:image/png;base64,{b64encode(message.data).decode()}">'


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the heading, and a table with nothing under it is left out."""
    drawn = [
        "".join(f"<{tag}>{escape(visible(cell))}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    ]
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in drawn)}</table>" if drawn[1:] else ""


def _paragraph(markup: str) -> str:
    return f"<p>{_marked(markup)}</p>"


def _marked(markup: str) -> str:
    """Turns Slack's code spans and bold into HTML. Anybody else's text is inside a code span."""

    def tagged(found: re.Match[str]) -> str:
        return f"<code>{found[1]}</code>" if found[1] else f"<strong>{found[2]}</strong>"

    return re.sub(r"`([^`]+)`|\*([^*`]+)\*", tagged, escape(_EMOJI.sub("", markup)))
