import shutil
import subprocess
import sys
from pathlib import Path

from tests.cli import axonx_bot

ROOT = Path(__file__).parents[2]


def test_an_old_python_gets_one_line_that_says_what_to_do(tmp_path):
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 11, 7)")
    old = f"PYTHON=PYTHONPATH={tmp_path} {sys.executable}"
    done = subprocess.run(["make", "demo", old], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and not (tmp_path / ".venv").exists()
    assert done.stdout == "axonx-bot needs Python 3.12 or later. Install it, then: make PYTHON=python3.12 demo\n"


async def test_help_does_not_load_the_heavy_libraries(tmp_path):
    done = await axonx_bot(tmp_path, "--help", program=(sys.executable, "-X", "importtime", "-m", "axonx_bot"))
    loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
    assert "doctor" in done.out and "click" in loaded
    assert not loaded & {"axonx", "claude_agent_sdk", "slack_bolt", "matplotlib"}


async def test_a_missing_setting_is_one_line(tmp_path):
    (tmp_path / ".env").touch()
    done = await axonx_bot(tmp_path, "run")
    assert done.status == 1
    assert done.err.startswith("Error: SLACK_BOT_TOKEN is not set") and done.err.count("\n") == 1
