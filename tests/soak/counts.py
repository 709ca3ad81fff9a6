"""Counts the damage from what Slack shows and what AxonX ran. The database is read for cards and for expiry.

Each message bears a mark that its answer repeats, and each Task writes its mark to a file. Beside the counts that are
named below, plans.py counts steps that started before their source succeeded or beyond `max_parallel`, schedules.py
counts firings that were doubled, or missed with no word in Slack, and studies.py counts trials and holdouts.

A kill between recording a submit and AxonX receiving it leaves a card that says "Outcome unknown", and a Task that
never ran. That is the price of never running one twice, and is not counted.
"""

import math
import re
from collections import Counter, defaultdict
from itertools import combinations

from axonx_bot.store.requests import RequestState
from axonx_bot.store.runs import RunState
from axonx_bot.store.steps import StepState
from axonx_bot.wording import Words
from tests.soak import studies
from tests.soak.crowd import SCHEDULES_CHANNEL, is_card
from tests.soak.plans import board_agrees, plan_findings
from tests.soak.script import MARK, closing, file_for, opening, thread_of

WITHOUT_APPROVAL = "Tasks without approval"
RUN_TWICE = "Tasks run twice"
WRONG_FILES = "Tasks that read other bytes than were attached"
LOST_EDITS = "Saved edits that did not reach their card"
UNANSWERED = "Acknowledged messages with neither answer nor notice"
WRONG_THREAD = "Answers in the wrong thread"
WRONG_CARDS = "Cards that disagree with the database"
LEFTOVERS = "Leftover processes"
ANSWERED_TWICE = "Answers given twice"
OUT_OF_ORDER = "Answers out of order"
SPINNING = "Streams or statuses left spinning"
NO_RESULT = "Plans that ended with no result"
CLOCK_DAMAGE = "Things fired, ended, expired or deleted by a wrong clock"
EXITS = "Exits of the bot that nobody caused"

words = Words("en")
# No fault of the soak's excuses any other notice, such as a time-out or an empty answer.
EXCUSES = (words("turn.crashed"), words("turn.model_error"))
LATE_RESULTS = (words("late.posted"), words("late.nothing"))
REFUSAL = words("access.unknown")


class Counts:
    def __init__(self, stage, crowd, script, schedules):
        self._schedules = schedules
        self._stage, self._slack, self._crowd, self._script = stage, stage.slack, crowd, script
        ours = [(m, m.content) for m in self._slack.messages.values() if m.is_bot]
        self._boards = [(m, content) for m, content in ours if is_card(m)]
        self._shown = [(m, content) for m, content in ours if m.channel != SCHEDULES_CHANNEL]
        self._with_mark = defaultdict(list)
        for message, content in self._shown:
            for mark in set(MARK.findall(content)):
                self._with_mark[mark].append(message)
        self._parts = stage.records("parts.jsonl")
        self._probes, self._files = stage.records("probes.jsonl"), stage.records("files.jsonl")
        self._acked_at = {}
        for ack in reversed(self._slack.acks):
            self._acked_at[ack.payload.get("event", {}).get("ts")] = ack.acked

    def findings(self):
        """Each count's name, and a line for each thing that it counts."""
        runs = Counter(self._stage.runs())
        return {
            WITHOUT_APPROVAL: [mark for mark in runs if mark not in self._crowd.approved],
            RUN_TWICE: [mark for mark in runs if runs[mark] > 1],
            WRONG_FILES: [mark for mark, reads in self._files.items() if reads[-1]["text"] != file_for(mark)],
            LOST_EDITS: self._crowd.lost_edits,
            **plan_findings(self._parts, self._crowd.approved),
            NO_RESULT: list(self._without_result()),
            **studies.study_findings(self._probes, self._crowd.approved, self._searched_at(), self._study_endings()),
            studies.SEAL_BROKEN: self._script.broken_seals,
            **self._schedules.findings(),
            CLOCK_DAMAGE: [*self._schedules.clock_damage(), *self._aged()],
            UNANSWERED: [said.mark for talk in self._crowd.talks for said in self._ignored(talk)],
            WRONG_THREAD: [*self._misplaced(), *self._script.mixed_sessions],
            WRONG_CARDS: list(self._wrong_cards(runs)),
            LEFTOVERS: self._stage.leftovers,
            ANSWERED_TWICE: [mark for mark in self._crowd.said if self._times_answered(mark) > 1],
            OUT_OF_ORDER: [pair for talk in self._crowd.talks for pair in self._out_of_order(talk)],
            SPINNING: list(self._spinning()),
            EXITS: self._stage.crashes,
        }

    def totals(self):
        said = self._crowd.said.values()
        probes = [one for records in self._probes.values() for one in records if one["event"] == "start"]
        return {
            "messages": len(said),
            "acknowledged": sum(one.message.ts in self._acked_at for one in said),
            "answered": sum(bool(self._answer(one)) for one in said),
            "failure notices": sum(content.startswith(EXCUSES) for _, content in self._shown),
            "threads": len(self._crowd.talks),
            "cards": sum(is_card(message) for message, _ in self._shown),
            "approved": len(self._crowd.approved),
            "submits cut off": sum(row.event == "unconfirmed" for row in self._stage.store.audit.between(0, math.inf)),
            "Task runs": len(self._stage.runs()),
            "firings": self._schedules.fired(),
            "plans run": len(self._parts),
            "steps run": sum(one["event"] == "start" for records in self._parts.values() for one in records),
            "attachments read": len(self._files),
            "studies run": len(self._probes),
            "trials run": sum(not studies.sees_holdout(one) for one in probes),
            "holdouts opened": sum(map(studies.sees_holdout, probes)),
            "studies stopped": sum("was stopped" in text for said in self._study_endings().values() for text in said),
        }

    def _searched_at(self):
        turns, submits = self._script.searched_at, self._stage.gateway.trial_sent_at
        return {mark: max(turns.get(mark, 0), submits.get(mark, 0)) for mark in self._probes}

    def _study_endings(self):
        endings = {}
        for card, content in self._boards:
            if "A study" in content and "Approved by" in content:
                pattern = rf"study {_number_on(content)} (?:{'|'.join(studies.ENDINGS)})"
                said = [m.content for m in self._slack.thread(card) if m.is_bot and not is_card(m)]
                endings[MARK.search(content)[0]] = [text for text in said if re.search(pattern, text)]
        return endings

    def _without_result(self):
        """A plan's ending says what is wrong if its report is not with it, and the report must then come later."""
        for card, content in self._boards:
            if "A plan of" not in content or "Approved by" not in content or "*When:*" in content:
                continue
            number, said = _number_on(content), [message.content for message in self._slack.thread(card)]
            ending = next((at for at, text in enumerate(said) if f"request {number} has ended: " in text), None)
            if ending is None:
                yield f"request {number} has no ending"
            elif "\n" in said[ending] and not any(late in text for late in LATE_RESULTS for text in said[ending:]):
                yield repr(said[ending])

    def _aged(self):
        """No soak lasts long enough for a request to expire, or for a message to be deleted."""
        store = self._stage.store
        yield from (
            f"request {row.proposal} expired" for row in store.audit.between(0, math.inf) if row.event == "expired"
        )
        for (id,) in store.db.execute("SELECT id FROM inbox WHERE is_asking AND text = ''").fetchall():
            yield f"the text of message {id} was deleted"

    def _answer(self, said):
        """The message with the answer's last words. An answer that broke off is none."""
        return next((m for m in self._with_mark[said.mark] if closing(said.mark) in m.content), None)

    def _times_answered(self, mark):
        text = "".join(message.content for message in self._with_mark[mark])
        return max(text.count(opening(mark)), text.count(closing(mark)))

    def _ignored(self, talk):
        """A notice names no message, so each excuses one turn: one person's unanswered messages in a row."""
        heard = [said for said in talk.said if said.message.ts in self._acked_at]
        if talk.said[0] not in heard or self._was_refused(talk.said[0]):
            heard = [said for said in heard if said.has_mention]
        heard.sort(key=lambda said: self._acked_at[said.message.ts])
        ignored = [said for said in heard if not self._answer(said) and not self._was_refused(said)]
        for notice in self._slack.thread(talk.root):
            if ignored and notice.is_bot and notice.content.startswith(EXCUSES):
                turn = _turn_from(ignored[0], heard, ignored) + _turn_from(ignored[0], talk.said, ignored)
                ignored = [said for said in ignored if said not in turn or said.message.ts > notice.ts]
        return ignored

    def _was_refused(self, said):
        message = said.message
        nearby = self._slack.thread(message) if message.thread_ts else self._slack.channel(message.channel)
        told = [m for m in (*nearby, *self._slack.unseen) if m.only_for == message.user and m.content == REFUSAL]
        return not self._answer(said) and any(m.ts > message.ts for m in told)

    def _misplaced(self):
        threads = {talk.root.thread_key: talk.name for talk in self._crowd.talks}
        for message, content in self._shown:
            here = threads.get(message.thread_key)
            if here is None or any(thread_of(mark) != here for mark in MARK.findall(content)):
                yield f"in {here or 'no thread'}: {content[:80]!r}"

    def _out_of_order(self, talk):
        """Only where the bot knew the order: it was in the thread and had the first before the second was written."""
        joined_at = self._acked_at.get(talk.root.ts, math.inf)
        answered = [(said, answer) for said in talk.said if (answer := self._answer(said))]
        for (first, first_answer), (second, second_answer) in combinations(answered, 2):
            was_known = joined_at <= self._acked_at.get(first.message.ts, math.inf) < second.at
            if was_known and first_answer.ts > second_answer.ts:
                yield f"{second.mark} before {first.mark}"

    def _wrong_cards(self, runs):
        store = self._stage.store
        cards = defaultdict(list)
        for message, content in self._boards:
            cards[_number_on(content)].append(message)
        for number in sorted({*cards, *range(1, store.requests.last_id() + 1)}):
            request, run = store.requests.find(number), next(iter(store.runs.of_request(number)), None)
            if request and request.kind == "study_part" and not cards[number]:
                continue
            if request is None or len(cards[number]) != 1:
                yield f"request {number} has {len(cards[number])} cards"
            elif cards[number][0].channel == SCHEDULES_CHANNEL:
                continue
            elif request.kind == "study":
                if not studies.board_agrees(cards[number][0], request, self._probes.get(request.spec["title"])):
                    yield f"study {number} is {request.state}: {cards[number][0].content!r}"
            elif request.spec:
                if not board_agrees(cards[number][0], request, self._parts.get(request.spec["title"], [])):
                    yield f"plan {number} is {[step.state for step in request.steps]}: {cards[number][0].content!r}"
            elif not _agrees(cards[number][0], request, run, runs[request.action.arguments["mark"]]):
                yield f"request {number} is {request.status}, its run {run and run.state}: {cards[number][0].content!r}"

    def _spinning(self):
        for message, content in self._shown:
            if message.streaming:
                yield f"a stream: {content[:80]!r}"
        for talk in self._crowd.talks:
            if self._slack.status(talk.root) == "processing":
                yield f"the status of {talk.name}"


def _number_on(card):
    return int(re.search(words("card.number", number=r"(\d+)"), card)[1])


def _turn_from(first, messages, ignored):
    turn = []
    for said in messages[messages.index(first) :]:
        if said not in ignored or said.message.user != first.message.user:
            break
        turn.append(said)
    return turn


def _agrees(card, request, run, times_run):
    title = re.split(r"\{\w+\}", words(f"card.{request.status}", user="{user}", voters="{voters}"))
    phrases = [*title, *([words(f"state.{run.state}")] if run else [])]
    may_have_run = request.status in (StepState.DONE, StepState.UNKNOWN)
    must_have_run = bool(run) and run.state is RunState.SUCCEEDED
    return (
        all(phrase in card.content for phrase in phrases)
        and ("Approve" in card.buttons) == (request.status is RequestState.PENDING)
        and must_have_run <= bool(times_run) <= may_have_run
    )
