import pytest


@pytest.fixture
def workspace(tmp_path):
    """The bot's own workspace, which is also the agent's working directory."""
    (tmp_path / ".axonx").mkdir(exist_ok=True)
    return tmp_path / ".axonx"


@pytest.fixture
def shared(axonx):
    """Variables that put the bot in the service's workspace, which is left without the bot's database."""

    def clear():
        for path in axonx.workspace.glob("agent/slack-bot.sqlite3*"):
            path.unlink()

    clear()
    yield {"AXONX_WORKSPACE_DIR": str(axonx.workspace)}
    clear()
