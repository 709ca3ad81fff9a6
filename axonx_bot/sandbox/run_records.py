"""Writes a run's record into a workspace, as its worker would. A real AxonX lists it within a second or so."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4


def write_run(workspace: Path, task_id: str, state: str, **fields: Any) -> str:
    """Gives the run's ID, which is new unless `fields` has one."""
    task_type, task, _ = task_id.split("#")
    now = datetime.now(UTC).isoformat()
    record = {
        "version": 1,
        "task_id": task_id,
        "run_id": uuid4().hex,
        "task_type": task_type,
        "reg_name": task,
        "state": state,
        "created_at": now,
        "started_at": now,
        "finished_at": None if state in ("queued", "running") else now,
        **fields,
    }
    folder = workspace / task_type / task_id
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metadata.new").write_text(json.dumps(record), encoding="utf-8")
    (folder / "metadata.new").replace(folder / "metadata.json")
    return str(record["run_id"])
