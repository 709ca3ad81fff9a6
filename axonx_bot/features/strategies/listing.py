"""Words saved strategies: a line each for lists, and one with its recipe."""

from datetime import UTC, datetime

from axonx_bot.blockkit import blocks
from axonx_bot.blockkit.arguments import argument_lines
from axonx_bot.blockkit.blocks import Block, mention
from axonx_bot.features import Context
from axonx_bot.features.results.sheet import decimal, percent
from axonx_bot.features.strategies.recipes import Recipe, attachments_of, hashes_of
from axonx_bot.features.strategies.store import Strategies, Strategy
from axonx_bot.slack.home import HomeSection
from axonx_bot.store.outbox import Notice
from axonx_bot.wording import Words

REMOVE = "remove_strategy"
RECIPE_BLOCKS = 3


class StrategyList(HomeSection):
    title = "home.strategies"

    def __init__(self, context: Context) -> None:
        self._context, self._words, self._strategies = context, context.words, Strategies(context.store)

    def version(self) -> object:
        return self._strategies.version()

    def rows(self, user: str, since: float) -> list[str]:
        return [self.row(one, mention(one.owner), self._words) for one in self._strategies.newest_first()]

    def row(self, strategy: Strategy, owner: str, words: Words) -> str:
        summary = strategy.summary
        dates = words("compare.dates", start=summary.first_day, end=summary.last_day)
        return words(
            "strategy.row",
            name=strategy.name,
            run=self._context.runs.short_name(strategy.run),
            owner=owner,
            saved_on=f"{datetime.fromtimestamp(strategy.saved_at, UTC):%Y-%m-%d}",
            verdict=words(f"judged.{summary.verdict}"),
            tries=words("verdict.one_try" if summary.tries == 1 else "verdict.tries", count=summary.tries),
            top_n=summary.top_n,
            dates=words("strategy.holdout", dates=dates) if summary.is_holdout else dates,
            alpha=percent(summary.alpha, 1),
            net_return=percent(summary.net_return, 1),
            sharpe=decimal(summary.net_sharpe, 2),
            drawdown=percent(summary.max_drawdown, 1),
        )

    def gaps(self, strategy: Strategy, words: Words) -> list[str]:
        """Says what the recipe lacks, which would keep it from running again."""
        withheld = [f"{step.name}.{name}" for step in strategy.recipe for name in step.withheld]
        is_kept = self._context.gate.attachments.is_kept
        gone = [file.name for file in attachments_of(strategy.recipe) if not is_kept(file)]
        lacks = {"strategy.lacks_inputs": withheld, "strategy.lacks_files": gone}
        return [words(key, names=", ".join(names)) for key, names in lacks.items() if names]

    def draw_all(self, part_of_name: str) -> list[Block]:
        words, found = self._words, self._strategies.newest_first(part_of_name)
        if not found:
            return [blocks.markup(blocks.escape(words("strategy.no_match" if part_of_name else "strategy.none")))]
        rows = [self.row(one, mention(one.owner), words) for one in found]
        return [*blocks.listing(rows, words), blocks.small_markup(words("strategy.list_hint"))]

    def draw_one(self, strategy: Strategy) -> list[Block]:
        words, recipe = self._words, blocks.long_preformatted(recipe_text(strategy.recipe))
        return [
            blocks.markup(self.row(strategy, mention(strategy.owner), words)),
            *recipe[:RECIPE_BLOCKS],
            *([blocks.small_markup(words("strategy.cut"))] if recipe[RECIPE_BLOCKS:] else []),
            *map(blocks.plain, self.gaps(strategy, words)),
            *blocks.actions([blocks.button(REMOVE, str(strategy.id), words)]),
        ]


def announce(context: Context, thread_id: int, strategy: Strategy) -> bool:
    """Says in the thread that it is saved, and gives False if that has been said."""
    gaps = "\n".join(StrategyList(context).gaps(strategy, context.words))
    notice = Notice(context.words("strategy.saved", name=strategy.name), gaps)
    return context.store.outbox.notice(thread_id, f"strategy-{strategy.id}", notice)


def recipe_text(recipe: Recipe) -> str:
    lines = []
    for number, step in enumerate(recipe, 1):
        machine, sources = step.run.target and f" @ {step.run.target}", ", ".join(step.sources)
        lines.append(f"{number}. {step.name}{machine}{sources and ' ← ' + sources}")
        lines += [f"   {line}" for line in argument_lines(step.inputs)]
    return "\n".join([*lines, *argument_lines(hashes_of(recipe))])
