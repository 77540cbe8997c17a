"""The task board, in columns."""

from dataclasses import dataclass, field

from adapters.redaction.redactor import Redactor
from agend.services.task_board import SHOWN_CHARS, Task, TaskBoard, TaskStatus
from agend.wording import clip

COLUMNS = (TaskStatus.OPEN, TaskStatus.CLAIMED, TaskStatus.BLOCKED, TaskStatus.DONE)


@dataclass(frozen=True, slots=True)
class TaskCard:
    """Its words are redacted only when it is drawn, which is far less often than it is read."""

    task: Task
    waits_for: tuple[int, ...]
    _redact: Redactor = field(compare=False)

    @property
    def title(self) -> str:
        return clip(self._redact(self.task.title), SHOWN_CHARS)

    @property
    def description(self) -> str:
        return self._redact(self.task.description)

    @property
    def result(self) -> str:
        return self._redact(self.task.result)


def columns(board: TaskBoard) -> dict[TaskStatus, list[TaskCard]]:
    """Cancelled tasks are among those that are done."""
    tasks = board.all()
    unfinished = {task.id for task in tasks if not task.finished}
    found: dict[TaskStatus, list[TaskCard]] = {status: [] for status in COLUMNS}
    for task in tasks:
        waits_for = () if task.finished else tuple(n for n in task.depends_on if n in unfinished)
        column = TaskStatus.DONE if task.finished else task.status
        found[column].append(TaskCard(task, waits_for, board.redact))
    return found
