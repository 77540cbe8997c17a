"""The task board for its three readers: the `task` tool, /tasks and the summaries."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Literal

from pydantic import Field

from adapters.session import Json
from agend.errors import UserError
from agend.features.cooperation.board import MAX_UNFINISHED_TASKS, Board, Status, Task, Urgency
from agend.features.cooperation.roster import member
from agend.fleet.tools import Arguments, Line, Texts, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet
from agend.fleet.tables import Call, Command
from agend.wording import clip
from memory.text import one_line

MAX_DETAIL_CHARS = 4_000
MAX_DEPENDENCIES = 50
UNFINISHED_SHOWN = 50
FINISHED_SHOWN = 5
SHOWN_CHARS = 120
_MARKS = {Urgency.URGENT: "‼️ ", Urgency.HIGH: "❗ "}
_CLOSING_WORDS = {"done": Status.DONE, "cancel": Status.CANCELLED}


class Request(Arguments):
    action: Literal["create", "claim", "update", "done", "list"]
    id: Line = Field("", description="With list, shows that one task in full.")
    title: Line = ""
    description: str = Field("", max_length=MAX_DETAIL_CHARS)
    priority: Urgency | None = None
    status: Status | None = None
    assignee: Line = ""
    depends_on: Texts = Field(default_factory=list, max_length=MAX_DEPENDENCIES)
    result: str = Field("", max_length=MAX_DETAIL_CHARS)
    filter_assignee: Line = ""
    filter_status: Status | None = None


def task_tool(agent: Agent, args: Request) -> Json:
    board = Board(agent.fleet.db)
    match args.action:
        case "list":
            return asdict(_find(board, args.id)) if args.id else _list(board, args)
        case "create":
            if not args.title:
                raise UserError("A new task needs a title.")
            task = _edited(agent, Task("", agent.name), args)
        case "claim":
            task = _claimed(agent, _find(board, args.id))
        case "update":
            task = _edited(agent, _find(board, args.id), args)
        case "done":
            task = replace(_edited(agent, _find(board, args.id), args), status=Status.DONE)
    task = board.save(task)
    if len(board.unfinished()) > MAX_UNFINISHED_TASKS:
        raise UserError(f"The board holds {MAX_UNFINISHED_TASKS} tasks. Finish or cancel some.")
    return {key: value for key, value in asdict(task).items() if value}


def tasks_command(call: Call) -> None:
    board, text = Board(call.fleet.db), call.fleet.text
    match call.args.split():
        case []:
            call.reply(_overview(call.fleet) or text("cooperation.no_tasks"))
        case [word, typed_id] if word.lower() in _CLOSING_WORDS:
            if (task := board.find(typed_id)) is None:
                raise UserError(text("cooperation.no_such_task", id=typed_id))
            task = board.save(replace(task, status=_CLOSING_WORDS[word.lower()]))
            call.reply(f"{text(f'cooperation.tasks_{task.status}')}\n{_line(call.fleet, task)}")
        case _:
            raise UserError(text("cooperation.tasks_usage"))


def for_summary(agent: Agent) -> str:
    """Only the agent's own tasks, so that others' work causes it no new summary."""
    board = Board(agent.fleet.db)

    def own(tasks: Iterable[Task]) -> list[Task]:
        sees_all = agent.configured.general_topic
        return [
            task for task in tasks if sees_all or agent.name in (task.assignee, task.created_by)
        ]

    tasks = own(board.unfinished())[:UNFINISHED_SHOWN] + own(board.finished())[:FINISHED_SHOWN]
    return "\n".join(
        f"- [{' x'[task.finished]}] {_line(agent.fleet, task)} ({task.status})" for task in tasks
    )


def _find(board: Board, typed_id: str) -> Task:
    if task := board.find(typed_id):
        return task
    raise UserError(f"There is no task {typed_id}." if typed_id else "Give the task's id.")


def _edited(agent: Agent, task: Task, args: Request) -> Task:
    fleet = agent.fleet
    earlier = tuple(_find(Board(fleet.db), typed_id).id for typed_id in args.depends_on)
    if task.id and any(task_id >= task.id for task_id in earlier):  # so there can be no cycle
        raise UserError("A task can depend only on tasks that were created before it.")
    assignee = member(fleet, args.assignee).name if args.assignee else ""
    edited = replace(
        task,
        title=one_line(fleet.redact.certain(args.title)) or task.title,
        description=fleet.redact.certain(args.description) or task.description,
        priority=args.priority or task.priority,
        assignee=assignee or ("" if args.status is Status.OPEN else task.assignee),
        depends_on=earlier or task.depends_on,
        result=fleet.redact.certain(args.result) or task.result,
    )
    if args.status is Status.CLAIMED and not assignee:
        return _claimed(agent, edited)
    return replace(edited, status=args.status or task.status)


def _claimed(agent: Agent, task: Task) -> Task:
    if task.finished:
        raise UserError(f"Task {task.id} is {task.status}.")
    if task.assignee != agent.name and task.assignee in agent.fleet.agents:
        raise UserError(f"Task {task.id} belongs to {task.assignee}.")
    if blockers := Board(agent.fleet.db).blockers(task):
        raise UserError(f"Task {task.id} waits for task {', '.join(map(str, blockers))}.")
    return replace(task, status=Status.CLAIMED, assignee=agent.name)


def _list(board: Board, args: Request) -> Json:
    status, assignee = args.filter_status or args.status, args.filter_assignee or args.assignee
    tasks = board.unfinished() + (board.finished() if status else [])
    tasks = [t for t in tasks if status in (None, t.status) and assignee in ("", t.assignee)]
    return {"total": len(tasks), "tasks": [_in_brief(task) for task in tasks[:UNFINISHED_SHOWN]]}


def _in_brief(task: Task) -> Json:
    details = {key: clip(getattr(task, key), SHOWN_CHARS) for key in ("description", "result")}
    return {key: value for key, value in (asdict(task) | details).items() if value}


def _overview(fleet: Fleet) -> str:
    board = Board(fleet.db)
    unfinished = board.unfinished()
    shown = unfinished[:UNFINISHED_SHOWN] + board.finished()[:FINISHED_SHOWN]
    sections = [
        "\n".join([fleet.text(f"cooperation.tasks_{status}"), *lines])
        for status in Status
        if (lines := [_line(fleet, task) for task in shown if task.status is status])
    ]
    if more := len(unfinished[UNFINISHED_SHOWN:]):
        sections.append(fleet.text("cooperation.more", count=more))
    return "\n\n".join(sections)


def _line(fleet: Fleet, task: Task) -> str:
    title = f"{_MARKS.get(task.priority, '')}{clip(fleet.redact(task.title), SHOWN_CHARS)}"
    return " · ".join(filter(None, [f"#{task.id} {title}", task.assignee]))


def install(fleet: Fleet) -> None:
    description = "The fleet's shared task board. It tells nobody: to hand work over, delegate."
    offer(fleet, [Tool("task", description, ToolSet.STANDARD, Request, task_tool)])
    fleet.tables.commands["tasks"] = Command(tasks_command, "cooperation.tasks_command")
    fleet.tables.boards.append(for_summary)
