"""A forked child must be what an ordinary one would be, or the tests that spawn one would show nothing."""

import json
import os
import subprocess
import sys

import pytest

from tests.forking import afresh

PROGRAM = """
import json, os, sys
print(json.dumps([sys.argv[1:], dict(os.environ), os.getcwd(), os.getppid(), os.getsid(0) == os.getpid(), input()]))
print("axonx" in sys.modules, file=sys.stderr)
sys.exit(7)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks them")
@pytest.mark.slow
def test_a_forked_child_has_what_it_was_given_and_runs_the_copy_of_the_bot_on_its_path(tmp_path):
    package = tmp_path / "copy" / "axonx_bot"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(PROGRAM)
    env = {"PYTHONPATH": str(package.parent), "LANG": "C.UTF-8"}

    def run():
        command = [sys.executable, "-m", "axonx_bot", "run", "动量"]
        options = {"cwd": tmp_path, "env": env, "start_new_session": True}
        return subprocess.run(command, input="typed\n", capture_output=True, text=True, **options)

    forked = run()
    with afresh():
        ordinary = run()

    assert (forked.stderr, ordinary.stderr) == ("True\n", "False\n")
    assert forked.returncode == ordinary.returncode == 7
    assert forked.stdout == ordinary.stdout
    assert json.loads(forked.stdout) == [["run", "动量"], env, str(tmp_path), os.getpid(), True, "typed"]
