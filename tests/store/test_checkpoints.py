import sqlite3
from contextlib import closing

from axonx_bot.service import Status
from axonx_bot.store import Store
from axonx_bot.store.database import CHECKPOINT_ROWS


async def test_a_long_job_moves_its_rows_out_of_the_log_before_a_commit_has_to(tmp_path):
    path = tmp_path / "bot.sqlite3"
    runs = [Status(task_id=f"base#demo#{n}", run_id=str(n), state="failed") for n in range(CHECKPOINT_ROWS)]

    def rows_in_the_file_itself():
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            return db.execute("SELECT count(*) FROM ended_runs").fetchone()[0]

    with Store.open(path) as store:
        store.purge()
        store.ended_runs.add(runs)
        assert rows_in_the_file_itself() == 0
        await store.between_batches()
        assert rows_in_the_file_itself() == len(runs)
