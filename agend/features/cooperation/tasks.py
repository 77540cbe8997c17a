"""The `task` tool and /tasks."""

from dataclasses import asdict, dataclass, replace
from typing import Literal

from pydantic import Field

from adapters.redaction.redactor import Redactor
from adapters.session import Json
from agend.errors import UserError
from agend.features.cooperation.members import Members
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.tools import Arguments, Line, Texts, Tool, Toolbox, ToolSet
from agend.locales import Translator
from agend.services.task_board import (
    FINISHED_SHOWN,
    SHOWN_CHARS,
    UNFINISHED_SHOWN,
    Task,
    TaskBoard,
    TaskPriority,
    TaskStatus,
)
from agend.wording import clip
from memory.text import one_line

MAX_UNFINISHED_TASKS = 500
MAX_DETAIL_CHARS = 4_000
MAX_DEPENDENCIES = 50
_CLOSING_WORDS = {"done": TaskStatus.DONE, "cancel": TaskStatus.CANCELLED}


class TaskArgs(Arguments):
    action: Literal["create", "claim", "update", "done", "list"]
    id: Line = Field("", description="With list, shows that one task in full.")
    title: Line = ""
    description: str = Field("", max_length=MAX_DETAIL_CHARS)
    priority: TaskPriority | None = None
    status: TaskStatus | None = None
    assignee: Line = ""
    depends_on: Texts = Field(default_factory=list, max_length=MAX_DEPENDENCIES)
    result: str = Field("", max_length=MAX_DETAIL_CHARS)
    filter_assignee: Line = ""
    filter_status: TaskStatus | None = None


@dataclass(eq=False, repr=False)
class TaskCommands:
    board: TaskBoard
    redact: Redactor
    members: Members

    def install(self, toolbox: Toolbox, commands: Commands) -> None:
        about = "The fleet's shared task board. It tells nobody: to hand work over, delegate."
        toolbox.add(Tool("task", about, ToolSet.STANDARD, TaskArgs, self._as_agent))
        commands.add("tasks", self._as_person, "cooperation.tasks_command", Group.FLEET)

    def _as_agent(self, agent: Agent, args: TaskArgs) -> Json:
        return replace(self, board=self.board.for_agent(agent))._tool(agent, args)

    def _as_person(self, call: Call) -> None:
        replace(self, board=self.board.within(call.agents))._command(call)

    def _tool(self, agent: Agent, args: TaskArgs) -> Json:
        match args.action:
            case "list":
                return asdict(self._find(args.id)) if args.id else self._list(args)
            case "create":
                if not args.title:
                    raise UserError("A new task needs a title.")
                task = self._edited(agent, Task("", agent.name), args)
            case "claim":
                task = self._claimed(agent, self._find(args.id))
            case "update":
                task = self._edited(agent, self._find(args.id), args)
            case "done":
                task = self._edited(agent, self._find(args.id), args)
                task = replace(task, status=TaskStatus.DONE)
        task = self.board.save(task)
        if len(self.board.unfinished()) > MAX_UNFINISHED_TASKS:
            raise UserError(f"The board holds {MAX_UNFINISHED_TASKS} tasks. Finish or cancel some.")
        return {key: value for key, value in asdict(task).items() if value}

    def _command(self, call: Call) -> None:
        text = call.text
        match call.args.split():
            case []:
                call.reply(self._overview(text) or text("cooperation.no_tasks"))
            case [word, typed_id] if word.lower() in _CLOSING_WORDS:
                if (task := self.board.find(typed_id)) is None:
                    raise UserError(text("cooperation.no_such_task", id=typed_id))
                task = self.board.save(replace(task, status=_CLOSING_WORDS[word.lower()]))
                heading = text(f"cooperation.tasks_{task.status}")
                call.reply(f"{heading}\n{self.board.line(task)}")
            case _:
                raise UserError(text("cooperation.tasks_usage"))

    def _find(self, typed_id: str) -> Task:
        if task := self.board.find(typed_id):
            return task
        raise UserError(f"There is no task {typed_id}." if typed_id else "Give the task's id.")

    def _edited(self, agent: Agent, task: Task, args: TaskArgs) -> Task:
        earlier = tuple(self._find(typed_id).id for typed_id in args.depends_on)
        if task.id and any(task_id >= task.id for task_id in earlier):  # so there can be no cycle
            raise UserError("A task can depend only on tasks that were created before it.")
        assignee = self.members.named(agent, args.assignee).name if args.assignee else ""
        edited = replace(
            task,
            title=one_line(self.redact.certain(args.title)) or task.title,
            description=self.redact.certain(args.description) or task.description,
            priority=args.priority or task.priority,
            assignee=assignee or ("" if args.status is TaskStatus.OPEN else task.assignee),
            depends_on=earlier or task.depends_on,
            result=self.redact.certain(args.result) or task.result,
        )
        if args.status is TaskStatus.CLAIMED and not assignee:
            return self._claimed(agent, edited)
        return replace(edited, status=args.status or task.status)

    def _claimed(self, agent: Agent, task: Task) -> Task:
        if task.finished:
            raise UserError(f"Task {task.id} is {task.status}.")
        if task.assignee != agent.name and task.assignee in self.members.agents:
            raise UserError(f"Task {task.id} belongs to {task.assignee}.")
        if blockers := self.board.blockers(task):
            raise UserError(f"Task {task.id} waits for task {', '.join(map(str, blockers))}.")
        return replace(task, status=TaskStatus.CLAIMED, assignee=agent.name)

    def _list(self, args: TaskArgs) -> Json:
        status, assignee = args.filter_status or args.status, args.filter_assignee or args.assignee
        tasks = self.board.unfinished() + (self.board.finished() if status else [])
        tasks = [t for t in tasks if status in (None, t.status) and assignee in ("", t.assignee)]
        return {"total": len(tasks), "tasks": [_in_brief(t) for t in tasks[:UNFINISHED_SHOWN]]}

    def _overview(self, text: Translator) -> str:
        unfinished = self.board.unfinished()
        shown = unfinished[:UNFINISHED_SHOWN] + self.board.finished()[:FINISHED_SHOWN]
        sections = [
            "\n".join([text(f"cooperation.tasks_{status}"), *lines])
            for status in TaskStatus
            if (lines := [self.board.line(task) for task in shown if task.status is status])
        ]
        if more := len(unfinished[UNFINISHED_SHOWN:]):
            sections.append(text("cooperation.more", count=more))
        return "\n\n".join(sections)


def _in_brief(task: Task) -> Json:
    details = {key: clip(getattr(task, key), SHOWN_CHARS) for key in ("description", "result")}
    return {key: value for key, value in (asdict(task) | details).items() if value}
