"""A strategy is a backtest that was saved under a name, to be reproduced, written up and tracked."""

from axonx_bot.blockkit.interactions import Verb
from axonx_bot.features import Context, Feature
from axonx_bot.features.results.verdicts.judgement import Judgement
from axonx_bot.features.strategies.commands import Commands
from axonx_bot.features.strategies.listing import REMOVE, StrategyList
from axonx_bot.features.strategies.overlap import Overlap
from axonx_bot.features.strategies.reproduction import Reproductions
from axonx_bot.features.strategies.saving import SHARE
from axonx_bot.features.strategies.store import Strategies
from axonx_bot.features.strategies.tools import SaveStrategy, UseStrategy
from axonx_bot.settings import BotFile
from axonx_bot.store.requests import Request

File = BotFile


def setup(context: Context) -> Feature:
    context.runs.keeper = Strategies(context.store)
    context.remarks.add(Judgement, Overlap(context).remark)
    context.remarks.add(Request, Reproductions(context).remark)
    commands = Commands(context)
    return Feature(
        tools=[SaveStrategy(context), UseStrategy(context)],
        buttons={SHARE: commands.share, REMOVE: commands.remove},
        verbs={
            "save": Verb(commands.save, 2, 2, takes_options=True),
            "strategies": Verb(commands.look_up, 0, 1),
            "reproduce": Verb(commands.reproduce, 1, 1),
            "memo": Verb(commands.memo, 1, 1),
            "track": Verb(commands.track, 1, 10, takes_options=True),
        },
        home=[StrategyList(context)],
    )
