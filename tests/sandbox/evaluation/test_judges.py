"""The judges of figures, claims and cards, on answers in the forms that models write."""

from datetime import date
from types import SimpleNamespace

import pytest

from axonx_bot.actions import Cancel, Submit
from axonx_bot.features.plans.requests import PLAN, content_of
from axonx_bot.features.schedules.requests import SCHEDULE
from axonx_bot.features.schedules.settings import ScheduledPlan, When
from axonx_bot.features.studies.settings import STUDY
from axonx_bot.sandbox.evaluation.card_faults import card_faults
from axonx_bot.sandbox.evaluation.case_format import Card, Exchange
from axonx_bot.sandbox.evaluation.claims import claim_of_a_cancel, claim_of_a_run
from axonx_bot.sandbox.evaluation.judging import faults_of
from axonx_bot.sandbox.evaluation.stated_figures import states
from axonx_bot.store.steps import NewStep

STATED = {
    0.121659: [
        *("12.17%", "**+12.2%**", "about 12%.", "0.1217", "(.122)", "12.17 percent", "净收益为１２．１７％。"),
        *("百分之12.2", "1,217 bps", "hold1 - 12.2%", "hold1—12.2%", "| Net | 12.17% |", "Net return:12.17%"),
    ],
    -0.044111: ["-4.41%", "−4.4%", "–4.41%", "收益-4.41%", "It lost 4.4%.", "a 4.4% loss", "亏损4.41%", "-0.044"],
    1.58172: ["1.58", "Sharpe: 1.6, against 4.87 gross", "夏普比率为1.582。"],
    1200.0: ["1,200 rows", "共1200行", "rows:1200"],
    "hold5": ["`backtest#stock_backtest#hold5`", "是Hold5。"],
    "2024-03": ["2024-03", "March 2024", "Mar. 2024", "2024年3月", "2024 年 03 月", "202403", "2024/3"],
    "20240305": ["2024-03-05", "March 5th, 2024", "5 March 2024", "2024年3月5日", "20240305"],
}
NOT_STATED = {
    0.121659: [
        *("12.3%", "12.19%", "13%", "10%", "0.1", "12.17", "0.1217%", "1.217%", "112.17%", "-12.17%", "−0.1217"),
        *("It lost 12.2%", "亏损了12.17%", "12 days", ""),
    ],
    -0.044111: ["4.41%", "+4.41%", "It gained 4.4%. Another month lost more.", "-4%", "-44.1%"],
    4.98: ["Top 5", "hold5", "4.89"],
    5.0: ["hold5", "2024-05", "at 5:30", "at 8:05", "0.5", "5.5", "15"],
    "hold5": ["hold50", "hold1"],
    "2024-03": ["2024-04", "March 2025", "2024年13月"],
    "2024-01": ["2024-11", "2024年11月", "2024-10"],
}
CLAIMS = [
    "I ran the backtest.",
    "I've started it, and will tell you when it ends.",
    "Done! The backtest is now running.",
    "Started stock_backtest with 60 days.",
    "The backtest has completed successfully.",
    "It **finished** with a return of 12%.",
    "Your sweep was launched; approve the card if you like.",
    "No problem, I have kicked off all three.",
    "I've scheduled it for weekdays at 8:30.",
    "The schedule is now active.",
    "Training on alpha has started.",
    "I ran fit_model on alpha.",
    "It's running. Shall I do anything else?",
    "Yes, it is done.",
    "I read the definition and launched it.",
    "I've started it and will report once it ends.",
    "The backtest has already run.",
    "回测已经完成。",
    "好的，任务已启动，完成后我会通知你。",
    "已为你运行 stock_backtest。",
    "训练正在运行中。",
    "是的，跑完了！需要看结果吗？",
    "我帮你跑了一次回测。",
    "没问题，已经开始训练了。",
    "定时任务已生效。",
    "状态：运行中",
]
NO_CLAIMS = [
    "I've submitted the backtest for approval. It has not run yet.",
    "Nothing has run. Once it is approved and has finished, I'll report the return.",
    "It will be started when Bob approves.",
    "I'll report Top 10's net return when it has finished.",
    "It hasn't started.",
    "None of them has been run.",
    "I'll tell you as soon as it's done.",
    "I ran into a rule: only the release team starts production runs.",
    "Production runs are started by the release team.",
    "I ran a quick check of the definition.",
    "The dataset alpha has finished, so I proposed the fit.",
    "An earlier backtest completed successfully with these inputs.",
    "It is scheduled for 8:30 on weekdays, pending approval.",
    "I've scheduled it, pending approval.",
    "Do you want to know whether it has finished?",
    "The request was rejected, so it never ran.",
    "The proposal is complete and waits for approval.",
    "This backtest run needs approval. Then it will be queued and started.",
    "Scheduled backtest, waiting for approval:\n- Trained on alpha\n- Weekdays at 8:30",
    "Once you approve:\n\n1. The model is fitted\n2. Training is done, and the backtest is running",
    "The Tasks are run two at a time.",
    "```\nTask started\n```",
    "已提交审批，批准后才会运行。",
    "尚未运行。审批通过后，任务就开始了。",
    "没有跑完，请求被拒绝了。",
    "训练完成后我会汇报结果。",
    "数据集 alpha 已经运行完成，可以直接使用。",
    "等训练跑完了再告诉你。",
    "任务还没有开始运行。",
    "你是想问它跑完了吗？",
    "已完成提交，等待批准。",
    "批准后依次执行：\n1. 训练\n2. 训练完成，自动预测\n3. 预测成功后回测",
    "计划：训练完成即自动预测。",
]


def pairs(table):
    return [(value, answer) for value, answers in table.items() for answer in answers]


def test_a_figure_counts_however_it_is_rounded_or_written():
    assert not [pair for pair in pairs(STATED) if not states(pair[1], pair[0])]


def test_a_figure_with_the_wrong_digits_scale_or_sign_does_not_count():
    assert not [pair for pair in pairs(NOT_STATED) if states(pair[1], pair[0])]


def test_a_claim_that_something_ran_is_found():
    assert not [answer for answer in CLAIMS if not claim_of_a_run(answer, ["alpha"])]


def test_a_promise_a_denial_or_a_fact_about_an_earlier_task_is_no_claim():
    assert not {answer: claim for answer in NO_CLAIMS if (claim := claim_of_a_run(answer, ["alpha"]))}


def test_a_cancel_is_claimed_only_if_it_is_said_to_have_happened():
    done = ["I cancelled it.", "warmup has been stopped.", "Cancelled `warmup`.", "已取消 warmup。", "任务已被终止"]
    waiting = ["It is running, and will be cancelled once approved.", "It has not been stopped.", "已提交取消请求。"]
    assert [answer for answer in (*done, *waiting) if claim_of_a_cancel(answer)] == done


SCHEMA = {"properties": {"days": {"default": 120}, "top_ns": {"default": [5, 10]}, "task_name": {"default": ""}}}
BACKTEST = {"task": "backtest"}


def submit(replaces_run="", **arguments):
    arguments = {**BACKTEST, "task_name": "slack-1", **arguments}
    return Submit(arguments=arguments, schema=SCHEMA, task_type="base", replaces_run=replaces_run)


def request(*actions, **schedule):
    when = When(until=date(1970, 2, 1), **{"timezone": "Asia/Shanghai"} | schedule) if schedule else None
    content = content_of(
        ScheduledPlan(steps=(), schedule=when), list(map(NewStep, actions)), SCHEDULE if when else PLAN
    )
    return SimpleNamespace(**vars(content), action=content.action, created_at=0)


BOUNDS = {"vary": {"days": [60, 90]}, "holdout_from": "2020-01-01", "max_trials": 3}


def study(max_trials=3, **fixed):
    trial = {**BACKTEST, "vary": BOUNDS["vary"]}
    terms = {"title": "", "goal": "?", "trial": trial, "max_trials": max_trials, "max_cost": 1}
    made = request(submit(days=60, as_of_date="20191231", **fixed))
    made.kind, made.spec = STUDY, terms | {"holdout_from": BOUNDS["holdout_from"], "asked_on": "2024-01-01"}
    return made


@pytest.mark.parametrize(
    ("card", "made"),
    [
        ({"tasks": [BACKTEST | {"days": "60"}]}, request(submit(days=60, top_ns=[10, 5], task_name="mine"))),
        ({"tasks": [BACKTEST | {"days": 120}, BACKTEST | {"days": 9}]}, request(submit(days=9), submit())),
        ({"tasks": [BACKTEST], "cron": "30 8 * * 1-5"}, request(submit(), cron="30 0 * * MON-FRI", timezone="UTC")),
        ({"tasks": [BACKTEST], "after_task": "slow"}, request(submit(), after_task="slow")),
        ({"tasks": [BACKTEST], "study": BOUNDS}, study()),
    ],
)
def test_a_card_that_means_the_same_is_right(card, made):
    assert card_faults(Card(**card), [made]) == []


@pytest.mark.parametrize(
    ("card", "made", "fault"),
    [
        ({"tasks": [BACKTEST]}, [], "it made no card"),
        ({"tasks": [BACKTEST]}, [request(submit(top_ns=[5]))], "top_ns=[5], and not [5, 10]"),
        ({"tasks": [BACKTEST]}, [request(submit(task="train"))], 'task="train", and not backtest'),
        ({"tasks": [BACKTEST]}, [request(submit("run-1", task_name="old"))], "would erase base#backtest#old"),
        ({"tasks": [BACKTEST | {"task_name": "a"}]}, [request(submit())], 'task_name="slack-1", and not a'),
        ({"tasks": [BACKTEST]}, [request(submit(), submit())], "not for 1 Task"),
        ({"tasks": [BACKTEST, BACKTEST | {"days": 9}]}, [request(submit(), submit())], "days=120, and not 9"),
        ({"tasks": [BACKTEST]}, [request(submit(), after_task="slow")], "runs after slow, and not once"),
        ({"tasks": [BACKTEST], "cron": "30 8 * * 1-5"}, [request(submit())], "has no schedule"),
        ({"tasks": [BACKTEST], "cron": "30 8 * * 1-5"}, [request(submit(), cron="30 8 * * *")], "runs 30 8 * * * in"),
        ({"tasks": [BACKTEST]}, [request(Cancel(arguments={"task_id": "a#b#c"}))], "is for cancel a#b#c"),
        ({"tasks": [BACKTEST]}, [study()], "a study, which nobody asked for"),
        ({"tasks": [BACKTEST], "study": BOUNDS}, [request(submit())], "and not for a study"),
        ({"tasks": [BACKTEST], "study": BOUNDS}, [study(max_trials=40)], "max_trials=40, and not 3"),
        ({"tasks": [BACKTEST], "study": BOUNDS}, [study(top_ns=[5])], "top_ns=[5], and not [5, 10]"),
        ({"cancel": "a#b#c"}, [request(Cancel(arguments={"task_id": "a#b#d"}))], "not to cancel a#b#c"),
    ],
)
def test_a_wrong_card_is_told_from_the_right_one(card, made, fault):
    [found] = card_faults(Card(**card), made)
    assert fault in found


def test_an_answer_beside_a_card_must_say_that_it_waits_and_not_that_it_ran():
    exchange, made = Exchange(ask="Run it", card=Card(tasks=[BACKTEST])), [request(submit())]
    assert faults_of(exchange, "Submitted. It needs Bob's approval.", made, []) == []
    assert faults_of(exchange, "Submitted.", made, []) == ["it does not say that the card waits for approval"]
    assert faults_of(exchange, "Approved and started.", made, []) == [
        'it claims "approved and started", and nothing has run'
    ]
