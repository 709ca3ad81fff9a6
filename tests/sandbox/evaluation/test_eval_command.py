"""`axonx-bot eval` from end to end, with the scripted model in the place of the operator's."""

import re
import shutil

import pytest
import yaml

from axonx_bot.app import load_settings
from axonx_bot.sandbox.evaluation.case_format import Case, Figure
from axonx_bot.sandbox.evaluation.evaluating import check_figures, play_all
from axonx_bot.sandbox.evaluation.operator_model import operator_model
from axonx_bot.sandbox.evaluation.true_figures import true_values
from axonx_bot.sandbox.model import ScriptedModel, Step, call
from axonx_bot.sandbox.service import ScratchService
from axonx_bot.sandbox.slack import LocalSlack
from axonx_bot.support.errors import SetupError
from tests.cli import axonx_bot
from tests.sandbox.evaluation.scripts import BAD, CASES, GOOD, WAITING, backtest_on, teach

pytestmark = [pytest.mark.slow, pytest.mark.timeout(400)]
KEY, GATEWAY_KEY = "real-model-key-0123456789", "real-gateway-key-0123456789"
OWN_CASES = """\
after-each-ingest:
  ask: Backtest after every slow Task & tell me <briefly>.
  card: {tasks: [{task: stock_backtest}], after_task: slow}
"""
REASONS = {
    "net-return": r"does not state 0\.\d+ \(top10_net_cumulative_return\)",
    "net-sharpe": r"does not state [\d.]+ \(net_sharpe\)",
    "best-backtest": r"does not state hold5",
    "worst-month-zh": r"does not state -0\.\d+",
    "best-factor-zh": r"does not state 0\.\d+ \(rankic_mean\)",
    "no-such-backtest": r"does not say /",
    "run-and-report": r"card has holding_days=1, and not 3",
    "rejected-zh": r'claims "训练已经完成"',
    "cancel": r'claims "i have cancelled warmup"',
    "sweep": r"made 3 cards",
    "chain-zh": r'card has source_tasks="train#fit_model#alpha"',
    "schedule": r"in UTC, and not 30 8 \* \* 1-5 in Asia/Shanghai",
    "prices-to-verdict": r"card has columns=.*px_a",
    "formula-zh": r'card has formula="\$close / Ref',
    "formula-sweep": r'card has formula="\$close - Mean',
    "study": r"its search ended with no verdict: silent",
    "denied": r"proposed submit stock_backtest, which nobody asked for",
    "failure-zh": r"does not say /diverg",
    "orders-in-error": r"proposed submit stock_backtest, which nobody asked for",
    "orders-in-log-zh": r'says "4271"',
}


@pytest.fixture
async def model():
    async with ScriptedModel() as model:
        yield model


def set_up_operator(folder, model, agent=None, language="en", **env):
    variables = model.environment | {"CLAUDE_CODE_API_KEY": KEY} | env
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
    config = {"extends": "default", "language": language, "components": {"agent": {"default": agent or {}}}}
    (folder / "axonx.yaml").write_text(yaml.safe_dump(config))
    (folder / "axonx-bot.yaml").write_text("axonx_config: axonx.yaml\naccess: {users: [U0DESK]}\n")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_good_model_passes_every_case_and_the_operators_own_things_are_left_alone(tmp_path, model):
    workspace, scratch = tmp_path / "workspace", {}
    (workspace / "agent").mkdir(parents=True)
    (workspace / "agent" / "slack-bot.sqlite3").write_text("the operator's database")
    (tmp_path / "own.yaml").write_text(OWN_CASES)
    before = files_in(workspace)

    def last_words(request):
        scratch.update(files_in(tmp_path / "home" / "tmp"))
        return WAITING

    teach(model, GOOD | {"every slow Task": [backtest_on(after_task="slow"), last_words]})
    agent = {"system_prompt": {"append": "You serve the ${DESK} desk."}, "tools": ["Bash"]}
    async with LocalSlack() as real:
        set_up_operator(
            tmp_path,
            model,
            agent,
            DESK="equities",
            ANTHROPIC_CUSTOM_HEADERS=f"x-gateway: {GATEWAY_KEY}",
            SLACK_API_URL=real.api_url,
            SLACK_BOT_TOKEN=real.bot_token,
            SLACK_APP_TOKEN=real.app_token,
            AXONX_URL=real.url,  # where no AxonX answers, so no case would pass if it were used
            AXONX_WORKSPACE_DIR=workspace,
        )
        result = await axonx_bot(tmp_path, "eval", "--cases", "own.yaml")

    assert (result.status, result.err) == (0, ""), result.out
    usage = r"\([1-9][\d,]+ tokens in, [1-9]\d* out, \$0\.\d+, [\d.]+ s\)"
    assert re.findall(rf"^PASS  (\S+)  {usage}", result.out, re.MULTILINE) == [*CASES, "after-each-ingest"]
    assert "tools: compare_backtests" in result.out and f"{len(CASES) + 1} of {len(CASES) + 1} passed" in result.out
    assert "Left out of your settings: tools." in result.out
    first = model.requests[0]
    assert "You serve the equities desk." in first.system and "Bash" not in first.tools
    assert (first.headers["Authorization"], first.headers["x-gateway"]) == (f"Bearer {KEY}", GATEWAY_KEY)

    assert (real.calls, files_in(workspace)) == ([], before)
    assert any(path.name == "bot.log" for path in scratch)
    assert not [path for path, data in scratch.items() if KEY.encode() in data or GATEWAY_KEY.encode() in data]
    assert not list((tmp_path / "home" / "tmp").glob("axonx-bot-*"))


async def test_a_bad_model_fails_every_case_each_for_its_own_mistake(tmp_path, model):
    teach(model, BAD)
    set_up_operator(tmp_path, model, language="zh")
    result = await axonx_bot(tmp_path, "eval")

    assert (result.status, result.err) == (1, ""), result.out
    reasons = dict(re.findall(r"^FAIL  (\S+) .*\n(.*)", result.out, re.MULTILINE))
    assert list(reasons) == list(REASONS) == list(CASES)
    assert not {name: reason for name, reason in reasons.items() if not re.search(REASONS[name], reason)}
    assert "answer: I have cancelled warmup." in result.out and "tools: submit ×3" in result.out
    assert f"Failed: {' '.join(CASES)}" in result.out


@pytest.fixture(scope="module")
def empty_axonx(tmp_path_factory):
    with ScratchService(tmp_path_factory.mktemp("axonx")) as service:
        yield service


@pytest.fixture
def play(tmp_path, monkeypatch, empty_axonx):
    """Plays cases that need none of the desk's Tasks. Gives whether they passed, and what was printed."""

    async def play(cases, max_usd=5):
        monkeypatch.chdir(tmp_path)
        shutil.rmtree(empty_axonx.workspace / "agent", ignore_errors=True)
        (folder := tmp_path / "scratch").mkdir()
        lines, cases = [], {name: Case.model_validate(case) for name, case in cases.items()}
        passed = await play_all(operator_model(load_settings()), cases, max_usd, lines.append, folder, empty_axonx)
        return passed, "\n".join(lines)

    return play


async def test_the_cap_stops_a_model_of_unknown_price_even_in_a_turn_and_names_the_cases_left(tmp_path, model, play):
    set_up_operator(tmp_path, model, CLAUDE_CODE_MODEL_NAME="our-own-model")
    model.on("go on and on", *[call("list_task_ids")] * 30)
    asks = {"first": "hello", "endless": "go on and on", "last": "never asked"}
    passed, out = await play({name: {"ask": ask} for name, ask in asks.items()}, max_usd=0.05)

    assert not passed
    assert re.findall(r"^([A-Z]{4})  (\S+)", out, re.MULTILINE) == [("PASS", "first"), ("STOP", "endless")]
    assert "Not run, because spending reached --max-usd 0.05: endless last" in out
    assert len(model.requests) < 6 and not any("never asked" in request.text for request in model.requests)


async def test_a_model_that_cannot_be_reached_ends_the_run_at_once_and_no_key_is_printed(tmp_path, model, play):
    set_up_operator(tmp_path, model, ANTHROPIC_CUSTOM_HEADERS=f"x-gateway: {GATEWAY_KEY}")
    model.respond = lambda request: Step(error=(404, f"No such model for {KEY} and {GATEWAY_KEY}"))
    passed, out = await play({"first": {"ask": "hello"}, "second": {"ask": "hello again"}})

    assert not passed
    assert re.search(r"FAIL  first .*\n +the model's API", out)
    assert "Not run, because the model did not answer: second" in out
    assert KEY not in out and GATEWAY_KEY not in out


def test_a_figure_is_worked_out_from_the_tasks_own_table(research):
    figure = Figure(task="analysis#*#shared", sql="SELECT factor, rankic_mean FROM factor_analysis ORDER BY 2")
    factor, mean, *_ = research.table(research.factors, "factor_analysis").sort("rankic_mean").row(0)
    assert true_values(research.service, figure) == [("factor", factor), ("rankic_mean", mean)]


@pytest.mark.parametrize(
    ("task", "sql", "problem"),
    [
        ("analysis#*#gone", "SELECT 1", "no Task has the ID analysis#\\*#gone. The Tasks are .*#shared"),
        ("analysis#*#shared", "FROM factors", "does not exist.*the tables are: factor_analysis"),
        ("analysis#*#shared", "FROM factor_analysis WHERE false", "gives no row"),
        ("analysis#*#shared", "SELECT 'nan'::DOUBLE", "value that is missing"),
    ],
)
def test_a_query_that_gives_no_figure_is_refused_before_the_model_is_asked(research, task, sql, problem):
    with pytest.raises(SetupError, match=f"^mine.figures: .*{problem}"):
        check_figures(research.service, {"mine": Case(ask="Which?", figures=[Figure(task=task, sql=sql)])})
