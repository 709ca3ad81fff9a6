"""A study is a search under one approval. An agent tries inputs on the early dates, and code judges one on the rest."""

from axonx_bot.features import Context, Feature
from axonx_bot.features.results.verdicts.judgement import Judgement
from axonx_bot.features.studies.controls import RunningStudies, StopButton, StudyWaits
from axonx_bot.features.studies.endings import Endings
from axonx_bot.features.studies.kind import STOP, PartKind, StudyKind
from axonx_bot.features.studies.requests import StudyMaker, SubmitStudy
from axonx_bot.features.studies.runner import Runner
from axonx_bot.features.studies.settings import File as File


def setup(context: Context) -> Feature:
    maker, endings = StudyMaker(context), Endings(context)
    context.remarks.add(Judgement, endings.remarks)
    return Feature(
        kinds=[StudyKind(context, maker), PartKind(context)],
        tools=[SubmitStudy(context, maker)] if maker.limits.max_trials else [],
        buttons={STOP: StopButton(context).press},
        workers=[Runner(context, endings).lanes],
        waits=[StudyWaits(context)],
        home=[RunningStudies(context)],
    )
