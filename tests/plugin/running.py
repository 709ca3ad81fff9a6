"""Runs one of the plugin's Tasks in this process, under AxonX's own runner."""

import re

from axonx.task.runtime.runner import TaskRunner


def run_task(task_class, workspace, **inputs):
    """Gives the finished Task, which has `output`, `task_id` and `artifact_path(name)`. A Task that fails raises."""
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", task_class.__name__).lower()
    task = task_class(inputs, workspace_path=workspace, reg_name=name)
    TaskRunner().run(task)
    return task
