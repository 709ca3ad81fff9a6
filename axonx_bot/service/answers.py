"""Parses AxonX's answers into typed values. An unknown key is ignored, and a missing or null one takes its default."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from axonx_bot.service.run_ref import RunRef


class Answer(BaseModel):
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, values: Any) -> Any:
        return {key: value for key, value in values.items() if value is not None} if type(values) is dict else values


class Job(Answer):
    name: str
    description: str = ""
    input_schema: dict[str, Any] = {}


class Catalog(Answer):
    items: list[Job]


class TaskDefinition(Answer):
    name: str
    description: str = ""
    task_type: str = ""
    input_schema: dict[str, Any] = {}


class Handle(Answer):
    """This is what `submit` answers."""

    run_id: str


class TaskStep(Answer):
    name: str
    label: str = ""
    parent: str | None = None
    state: str = "pending"
    percentage: float | None = None
    completed: int | None = None
    total: int = 0
    unit: str = ""
    metrics: dict[str, Any] = {}


class ChildTask(Answer):
    """A child whose inputs were refused has no ID."""

    node_name: str
    task_id: str = ""
    run_id: str
    state: str
    error: str = ""


class Status(Answer):
    """Describes one run. A listing leaves out its inputs, outputs and steps unless it is asked for `detail: full`."""

    task_id: str
    run_id: str
    state: str
    task_type: str = ""
    reg_name: str = ""
    """This is the Task's registered name, which `submit` takes as `task`."""
    error: str = ""
    managed_run_id: str = ""
    """This names the run that the service can cancel: this one, its parent, or none."""
    parent_run_id: str = ""
    is_replica: bool = False
    """This says whether the run only mirrors a run of another service."""
    created_at: datetime | None = None
    started_at: datetime | None = None
    finished_at: datetime | None = None
    # Pydantic would make a deep copy of a plain default for each run of a long listing.
    input_params: dict[str, Any] = Field(default_factory=dict)
    output_params: dict[str, Any] = Field(default_factory=dict)
    steps: list[TaskStep] = Field(default_factory=list)
    children: list[ChildTask] = Field(default_factory=list)
    source: dict[str, Any] = Field(default_factory=dict)
    """This says what started the run, if AxonX did so itself."""
    is_copy: bool = False
    """The bot sets this on its own copy of a run, which says nothing of what AxonX has now."""
    unread: str = ""
    """The bot sets this to tell a person why it has only the summary of a run whose details it asked for."""

    target: str = ""
    """This is the machine that was asked, which AxonX's answer does not name."""

    @model_validator(mode="before")
    @classmethod
    def _on_machine(cls, values: Any, info: ValidationInfo) -> Any:
        if type(values) is not dict or info.context is None:
            return values
        # A summary has `is_replica`, and a full status has the `replica` itself.
        return {"is_replica": values.get("replica") is not None, **values, "target": info.context}

    @property
    def ref(self) -> RunRef:
        return RunRef(self.target, self.task_id, self.run_id)

    @property
    def is_managed(self) -> bool:
        """Says whether the service can cancel this run by itself."""
        return self.managed_run_id == self.run_id

    def child_ref(self, child: ChildTask) -> RunRef:
        return RunRef(self.target, child.task_id, child.run_id)

    def without_details(self, why: str) -> Self:
        return self.model_copy(update={"unread": why})

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


class LogPage(Answer):
    content: str = ""
    file_size: int = 0
    next_offset: int = 0
    has_more_before: bool = False


class TableColumn(Answer):
    name: str
    type: str


class TablePage(Answer):
    """This is what `preview_file` answers. Only a table has columns."""

    kind: str = ""
    columns: list[str] = []
    rows: list[list[Any]] = []
    has_more: bool = False
    column_schema: list[TableColumn] = []
    row_count: int = 0
    """Only a Parquet file has this count, and a schema."""


class Machine(Answer):
    address: str


class Load(Answer):
    usage_percent: float = 0
    total_cores: int = 0


class MachineStatus(Answer):
    cpu: Load = Load()
    memory: Load = Load()
    gpus: list[Any] = []
