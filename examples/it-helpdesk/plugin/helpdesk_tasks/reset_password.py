"""A password reset. It queues the request in the workspace; put the call to your own directory in `queue_reset`."""

from collections.abc import Iterator

from axonx import BaseInputParams, BaseOutputParams, BaseTask, TaskStep
from axonx.enums import TaskType
from pydantic import Field


class Inputs(BaseInputParams):
    # One spelling for each account, so that a rule on the name cannot be passed by another.
    account: str = Field(pattern=r"^[a-z][a-z0-9.-]{0,31}$", description="要重置的账号名")


class Outputs(BaseOutputParams):
    queued: str


class ResetPassword(BaseTask):
    """为一个账号登记密码重置。密码本身不会出现在日志或结果里。"""

    task_type = TaskType.BASE
    input_cls = Inputs
    output_cls = Outputs
    input_params: Inputs

    def build_task_steps(self) -> Iterator[TaskStep]:
        yield self.queue_reset

    def queue_reset(self) -> None:
        with self.resolve_workspace_path("password-resets.txt").open("a", encoding="utf-8") as queue:
            queue.write(f"{self.input_params.account}\n")

    def build_output_params(self) -> Outputs:
        return Outputs(queued=self.input_params.account)
