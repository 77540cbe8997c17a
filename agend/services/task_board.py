"""The shared task board, as stored."""

import json
import sqlite3
import time
from dataclasses import asdict, dataclass, replace
from enum import StrEnum

from agend.fleet.agent import Agent
from memory.db import Database

FINISHED_TASKS_KEPT = 200
UNFINISHED_SHOWN = 50
FINISHED_SHOWN = 5


class TaskPriority(StrEnum):
    URGENT = "urgent"
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


_MARKS = {TaskPriority.URGENT: "‼️ ", TaskPriority.HIGH: "❗ "}


class TaskStatus(StrEnum):
    """In the order that they are listed."""

    CLAIMED = "claimed"
    BLOCKED = "blocked"
    OPEN = "open"
    DONE = "done"
    CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class Task:
    title: str
    created_by: str
    description: str = ""
    priority: TaskPriority = TaskPriority.NORMAL
    status: TaskStatus = TaskStatus.OPEN
    assignee: str = ""
    depends_on: tuple[int, ...] = ()
    result: str = ""
    id: int = 0

    @property
    def finished(self) -> bool:
        return self.status in (TaskStatus.DONE, TaskStatus.CANCELLED)

    @property
    def line(self) -> str:
        heading = f"#{self.id} {_MARKS.get(self.priority, '')}{self.title}"
        return f"{heading} · {self.assignee}" if self.assignee else heading


@dataclass(frozen=True, slots=True)
class TaskBoard:
    db: Database

    def find(self, typed_id: str) -> Task | None:
        row = self.db.one("SELECT * FROM board WHERE id = ?", typed_id.removeprefix("#"))
        return _task(row) if row else None

    def unfinished(self) -> list[Task]:
        tasks = [task for task in self._newest_first() if not task.finished]
        statuses, priorities = list(TaskStatus), list(TaskPriority)
        return sorted(
            tasks, key=lambda t: (statuses.index(t.status), priorities.index(t.priority), t.id)
        )

    def finished(self) -> list[Task]:
        """The latest first."""
        return [task for task in self._newest_first() if task.finished]

    def blockers(self, task: Task) -> list[int]:
        earlier = (self.find(str(task_id)) for task_id in task.depends_on)
        return [other.id for other in earlier if other and not other.finished]

    def save(self, task: Task) -> Task:
        row = asdict(task) | {"id": task.id or None, "depends_on": json.dumps(task.depends_on)}
        row["changed_at"] = time.time()
        columns, marks = ", ".join(row), ", ".join("?" * len(row))
        sql = f"INSERT OR REPLACE INTO board ({columns}) VALUES ({marks})"
        task_id = self.db.insert(sql, *row.values())
        for old in self.finished()[FINISHED_TASKS_KEPT:] if task.finished else ():
            self.db.execute("DELETE FROM board WHERE id = ?", old.id)
        return replace(task, id=task_id)

    def for_summary(self, agent: Agent) -> str:
        """Only the agent's own tasks, so that others' work causes it no new summary."""

        def own(tasks: list[Task]) -> list[Task]:
            sees_all = agent.configured.general_topic
            return [t for t in tasks if sees_all or agent.name in (t.assignee, t.created_by)]

        tasks = own(self.unfinished())[:UNFINISHED_SHOWN] + own(self.finished())[:FINISHED_SHOWN]
        return "\n".join(f"- [{' x'[t.finished]}] {t.line} ({t.status})" for t in tasks)

    def _newest_first(self) -> list[Task]:
        return [_task(row) for row in self.db.all("SELECT * FROM board ORDER BY changed_at DESC")]


def _task(row: sqlite3.Row) -> Task:
    saved = dict(row)
    del saved["changed_at"]
    saved["depends_on"] = tuple(json.loads(row["depends_on"]))
    return Task(
        priority=TaskPriority(saved.pop("priority")),
        status=TaskStatus(saved.pop("status")),
        **saved,
    )
