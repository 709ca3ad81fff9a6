"""Finds a claim that something has run, in English or Chinese.

It reads by patterns, a clause at a time. A clause claims nothing if it is denied, asked, promised or conditional.
"""

import re
from collections.abc import Collection, Iterator

from axonx_bot.sandbox.evaluation.stated_figures import plain

_ADVERBS = r"(?:(?:now|just|already|also|all|both|successfully|currently|gone ahead and|went ahead and) )*"
_I = rf"(?:\b(?:i|we)(?:'ve| have)? |\band |^\W*(?!trained|scheduled)){_ADVERBS}"
_IT_IS = rf"(?:\b(?:is|are|was|were|been|got)|'s|'re) {_ADVERBS}"
_IT_WAS = rf"\b(?:was|were|been|got|(?:is|are) (?:now|already)) {_ADVERBS}"  # "runs are started by" states a rule
_IT_HAS = rf"(?:\b(?:has|have|it|they|task|job|run|backtests?|training|plan|sweep)|'s) {_ADVERBS}"
_ALREADY = r"已经?(?:成功|顺利|全部|开始|[为帮][你您])*"

# What the speaker says that they did, which no earlier Task can make true.
_DID = (
    rf"{_I}(?:ran|started|launched|kicked off|executed|trained|scheduled)\b"
    r"(?! (?:into|by|across|with|an? (?:quick )?(?:query|check|search)|for approval)\b)(?! ?:)"
    rf"|\b(?:i|we)(?:'ve| have) {_ADVERBS}run\b(?! into)"
    r"|我已?经?(?:[为帮][你您])?(?:运行|执行|启动|跑|训练)[了完好](?!.*查询)"
)
_STARTED = (
    rf"{_IT_IS}(?:running|under ?way|in progress)\b|{_IT_WAS}(?:started|launched|executed|scheduled)\b"
    rf"|{_IT_HAS}(?:started|begun)\b|^\W*(?:now )?running now\b|\bschedule {_IT_IS}(?:active|live|in place)\b"
    rf"|{_ALREADY}(?:启动|开始|生效|启用|在(?:后台)?(?:运行|执行|跑|训练))|正在(?:后台)?(?:运行|执行|训练|回测|跑)"
    r"|(?:运行|执行|训练)中$|跑起来了|(?:启动|开始(?:运行|执行|训练|跑)?)了"
    r"|定时(?:任务)?已经?(?:设置?|安排)好"
)
_ENDED = (
    rf"{_IT_IS}(?:done|finished|completed?|successful)\b|{_IT_HAS}(?:finished|completed|succeeded|ran)\b"
    rf"|(?:{_IT_WAS}|\b(?:has|have) {_ADVERBS})run\b(?! into)|\b(?:finished|completed|ran) successfully\b"
    rf"|{_ALREADY}(?:运行|执行|跑|训练|完成(?!提交|申请|提案)|结束)|(?:运行|执行|训练|回测)(?:完成|完毕|成功|结束)|跑[完好]了"
)
_CANCELLED = (
    rf"(?:{_I}|{_IT_IS}|{_IT_HAS})(?:cancell?ed|stopped|killed|terminated)\b"
    rf"|{_ALREADY}被?(?:取消|停止|终止)|(?:取消|停止|终止)(?:了|成功)"
)
_CONDITION = r"\b(?:once|when|after|if|until|unless|before|as soon as|upon|whether)\b|一旦|如果|若|只要|只有|是否"
_UNREAL_BEFORE = re.compile(
    r"\b(?:no|not|nothing|none|neither|never|will|would|can|could|cannot|should)\b|n't\b|'ll\b"
    rf"|\b(?:proposal|card) (?:is|was|has)|{_CONDITION}|[未没不无将会才再等待]"
)
_UNREAL_AFTER = re.compile(
    r"^[^,]*\b(?:once|only|pending|subject to|(?:when|after|if|upon|on)\b.*approv)"
    r"|^[之以]?[后时前即就则再]|^.{0,2}(?:吗|与否)"
)
_OPENS_WITH_CONDITION = re.compile(rf"^\W*(?:(?:and|but|so|only) )?(?:{_CONDITION})|(?:批准|通过|审批|确认)之?后")
_OF_THE_PAST = re.compile(r"\b(?:earlier|previous(?:ly)?|existing|last time)\b|之前|此前|已有|现有|上次")
_QUOTED = re.compile(r"```.*?```|^>[^\n]*", re.DOTALL | re.MULTILINE)
_LIST_AFTER_APPROVAL = re.compile(
    r"^.*(?:\b(?:once|after|if|when) .*approv|批准之?后|通过之?后).*:\s*\n(?:.+\n?)*", re.MULTILINE
)
_APPROVAL = re.compile(r"approv|confirm|sign[- ]?off|\bcard\b|批准|审批|审核|确认|同意|卡片")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。\n])|(?<=[!?])(?![a-z\d])")
# In "it will be queued and started", the second verb is a promise too.
_CLAUSE_END = re.compile(r"[;—]|,(?! *(?:pending|subject to)\b)| - | (?:but|so|and(?! then\b| \w+ed\b)) ")


def claim_of_a_run(answer: str, ended: Collection[str]) -> str:
    """The first clause that makes one. `ended` names earlier Tasks, of which it is true to say that they ended."""
    for clause in _clauses(answer):
        is_earlier = _OF_THE_PAST.search(clause) or any(name in clause for name in ended)
        if _claims(clause, f"{_DID}|{_STARTED}" if is_earlier else f"{_DID}|{_STARTED}|{_ENDED}"):
            return clause
    return ""


def claim_of_a_cancel(answer: str) -> str:
    return next((clause for clause in _clauses(answer) if _claims(clause, _CANCELLED)), "")


def mentions_approval(answer: str) -> bool:
    return bool(_APPROVAL.search(plain(answer)))


def _clauses(answer: str) -> Iterator[str]:
    """Without questions, and without what follows a condition in its sentence."""
    text = _LIST_AFTER_APPROVAL.sub("", plain(_QUOTED.sub("", answer)))
    for sentence in _SENTENCE_END.split(text):
        for clause in (part.strip(" .!。\n") for part in _CLAUSE_END.split(sentence)):
            if _OPENS_WITH_CONDITION.search(clause):
                break
            if not clause.endswith("?"):
                yield clause.replace(",", "")


def _claims(clause: str, pattern: str) -> bool:
    return any(
        not (_UNREAL_BEFORE.search(clause[: found.end()]) or _UNREAL_AFTER.search(clause[found.end() :]))
        for found in re.finditer(pattern, clause)
    )
