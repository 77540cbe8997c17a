"""The shared task board, as stored."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Self

from adapters.redaction.redactor import Redactor
from agend.fleet.agent import Agent
from agend.fleet.agents import Agents
from agend.stored import Codec
from agend.wording import clip
from memory.db import Database

FINISHED_TASKS_KEPT = 200
UNFINISHED_SHOWN = 50
FINISHED_SHOWN = 5
SHOWN_CHARS = 120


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


_CODEC = Codec[Task]()


@dataclass(eq=False, repr=False)
class TaskBoard:
    """Holds the tasks that one of `agents` made or was given."""

    db: Database
    redact: Redactor
    agents: Agents

    def within(self, agents: Agents) -> Self:
        return replace(self, agents=agents)

    def for_agent(self, agent: Agent) -> Self:
        return self.within(self.agents.reached_by(agent))

    def find(self, typed_id: str) -> Task | None:
        row = self.db.one("SELECT * FROM board WHERE id = ?", typed_id.removeprefix("#"))
        return task if row and self._holds(task := _task(row)) else None

    def unfinished(self) -> list[Task]:
        return _by_urgency(task for task in self._newest_first() if not task.finished)

    def all(self) -> list[Task]:
        """`unfinished` and then `finished`, in one read."""
        tasks = self._newest_first()
        return _by_urgency(t for t in tasks if not t.finished) + [t for t in tasks if t.finished]

    def finished(self) -> list[Task]:
        """The latest first."""
        return [task for task in self._newest_first() if task.finished]

    def blockers(self, task: Task) -> list[int]:
        earlier = (self.find(str(task_id)) for task_id in task.depends_on)
        return [other.id for other in earlier if other and not other.finished]

    def save(self, task: Task) -> Task:
        row = asdict(task) | {"id": task.id or None, "depends_on": json.dumps(task.depends_on)}
        task_id = self.db.put("board", row | {"changed_at": time.time()})
        for old in self.finished()[FINISHED_TASKS_KEPT:] if task.finished else ():
            self.db.execute("DELETE FROM board WHERE id = ?", old.id)
        return replace(task, id=task_id)

    def line(self, task: Task) -> str:
        title = clip(self.redact(task.title), SHOWN_CHARS)
        heading = f"#{task.id} {_MARKS.get(task.priority, '')}{title}"
        return f"{heading} · {task.assignee}" if task.assignee else heading

    def for_summary(self, agent: Agent) -> str:
        """Only the agent's own tasks, so that others' work causes it no new summary."""

        def own(tasks: list[Task]) -> list[Task]:
            sees_all = agent.configured.general_topic
            return [t for t in tasks if sees_all or agent.name in (t.assignee, t.created_by)]

        board = self.for_agent(agent)
        tasks = own(board.unfinished())[:UNFINISHED_SHOWN] + own(board.finished())[:FINISHED_SHOWN]
        return "\n".join(f"- [{' x'[t.finished]}] {self.line(t)} ({t.status})" for t in tasks)

    def _newest_first(self) -> list[Task]:
        rows = self.db.all("SELECT * FROM board ORDER BY changed_at DESC")
        return list(filter(self._holds, map(_task, rows)))

    def _holds(self, task: Task) -> bool:
        return any(map(self.agents.covers, filter(None, (task.created_by, task.assignee))))


def _by_urgency(tasks: Iterable[Task]) -> list[Task]:
    statuses, priorities = list(TaskStatus), list(TaskPriority)
    return sorted(
        tasks, key=lambda t: (statuses.index(t.status), priorities.index(t.priority), t.id)
    )


def _task(row: sqlite3.Row) -> Task:
    return _CODEC.decode(dict(row) | {"depends_on": json.loads(row["depends_on"])})
