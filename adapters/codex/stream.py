"""Folds the notifications of one thread, and of its sub-agents, into events. No I/O."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from adapters.codex import items
from adapters.events import (
    AssistantText,
    Compacted,
    ContextUsed,
    Event,
    LimitReported,
    QuestionAsked,
    ReplyDelivered,
    RequestWithdrawn,
    Spent,
    SteerDelivered,
    SubagentFinished,
    TextDelta,
    ToolFinished,
)
from adapters.session import Json
from adapters.tools.classify import Classifier


@dataclass(slots=True)
class Subagent:
    name: str
    running: bool
    turn_id: str | None = None
    result: str = ""


@dataclass(slots=True)
class CodexStream:
    classifier: Classifier
    thread_id: str
    subagents: dict[str, Subagent] = field(default_factory=dict)  # by thread id
    running_calls: set[str] = field(default_factory=set)  # commands can outlast their turn
    steers: set[str] = field(default_factory=set)  # offered, and not yet echoed
    # Questions that the model asked without waiting. An answer goes back as a steer.
    questions: dict[str, QuestionAsked] = field(default_factory=dict)
    answers: set[str] = field(default_factory=set)  # to those, and not yet echoed
    _answer: list[str] = field(default_factory=list)
    _commentary: str = ""
    _message_has_text: bool = False
    _expects_late_calls: bool = False  # a command asked for in a turn can start after it
    _totals: dict[str, Json] = field(default_factory=dict)  # token usage, by thread id
    _limits: dict[str, LimitReported] = field(default_factory=dict)

    def read(self, method: str, params: Json, in_turn: bool) -> Iterator[Event]:
        subagent = self.subagents.get(params.get("threadId", ""))
        if "item" in params:
            self._note_subagents(params["item"])
        if method == "thread/tokenUsage/updated":
            yield from self._usage(params, in_turn)
        elif subagent:
            yield from _follow(subagent, method, params)
        elif method == "item/started" and (in_turn or self._expects_late_calls):
            yield from self._started(params["item"])
        elif method == "item/completed":
            yield from self._completed(params["item"], in_turn)
        elif method == "item/agentMessage/delta" and in_turn and params["delta"]:
            yield TextDelta(params["delta"], first=not self._message_has_text)
            self._message_has_text = True
        elif method == "turn/plan/updated":
            yield items.plan_updated(params["plan"])
        elif method == "account/rateLimits/updated" and in_turn:
            for limit in items.limits_reported(params["rateLimits"]):
                if self._limits.get(limit.name) != limit:
                    self._limits[limit.name] = limit
                    yield limit

    def end_turn(self, *, completed: bool) -> tuple[list[Event], str]:
        """The turn's last events, and its answer, which repeats any question still open."""
        asked = ["\n- ".join((q.question, *q.options)) for q in self.questions.values()]
        parts = [*(self._answer or [self._commentary]), *asked] if completed else self._answer
        answer = "\n\n".join(filter(None, parts))
        events: list[Event] = [*map(RequestWithdrawn, [*self.questions, *self.answers])]
        self.answers.clear()
        self.questions, self.steers, self._answer, self._commentary = {}, set(), [], ""
        self._expects_late_calls = completed
        return events, answer

    def abandon_work(self) -> list[Event]:
        """Everything that was running has been killed."""
        events: list[Event] = [ToolFinished(call, ok=False) for call in sorted(self.running_calls)]
        self.running_calls.clear()
        self._expects_late_calls = False
        for subagent in self.subagents.values():
            subagent.running = False
        return events

    def _started(self, item: Json) -> Iterator[Event]:
        if item["type"] == "agentMessage":
            self._message_has_text = False
        if item["id"] in self.running_calls:
            return
        if call := items.tool_started(item, self.classifier):
            self.running_calls.add(call.call_id)
            yield call

    def _completed(self, item: Json, in_turn: bool) -> Iterator[Event]:
        match item:
            case {"id": call_id} if call_id in self.running_calls:
                self.running_calls.remove(call_id)
                yield items.tool_finished(item)
            case {"type": "contextCompaction"}:
                yield Compacted()
            case {"type": "userMessage", "clientId": steer_id} if steer_id in self.steers:
                self.steers.remove(steer_id)
                yield SteerDelivered(steer_id)
            case {"type": "userMessage", "clientId": request_id} if request_id in self.answers:
                self.answers.remove(request_id)
                yield ReplyDelivered(request_id)
            case {"type": "agentMessage", "questions": [_, *_] as questions} if in_turn:
                for index, asked in enumerate(questions):
                    options = tuple(asked.get("options") or ())
                    question = QuestionAsked(f"{item['id']}.{index}", asked["title"], options)
                    self.questions[question.request_id] = question
                    yield question
            case {"type": "agentMessage" | "plan", "text": text} if in_turn and text.strip():
                # A steer can draw a second final answer, and the first must not be lost.
                if item.get("phase") == "final_answer":
                    self._answer.append(text)
                else:
                    self._commentary = text
                yield AssistantText(text)

    def _usage(self, params: Json, in_turn: bool) -> Iterator[Event]:
        thread_id, usage = params["threadId"], params["tokenUsage"]
        last, is_own = usage["last"], thread_id == self.thread_id
        is_new = self._totals.get(thread_id) != usage["total"]
        self._totals[thread_id] = usage["total"]
        if is_own and not in_turn:  # a resumed thread repeats its last figures
            return
        if is_new:
            yield Spent(last["inputTokens"], last["outputTokens"])
        if is_own and (window := usage.get("modelContextWindow")):
            yield ContextUsed(min(1.0, last["totalTokens"] / window))

    def _note_subagents(self, item: Json) -> None:
        """The parent's item is the only sign that a new thread belongs to this one."""
        if item["type"] == "subAgentActivity":
            found = {item["agentThreadId"]: items.agent_name(item)}
        else:
            found = dict.fromkeys(item.get("receiverThreadIds") or (), item.get("prompt") or "")
        is_spawn = item.get("kind") == "started" or item.get("tool") == "spawnAgent"
        for thread_id, name in found.items():
            if thread_id != self.thread_id:
                self.subagents.setdefault(thread_id, Subagent(name, running=is_spawn))


def _follow(subagent: Subagent, method: str, params: Json) -> Iterator[Event]:
    subagent.turn_id = params.get("turnId") or subagent.turn_id
    match method, params:
        case "turn/started", {"turn": turn}:
            subagent.running, subagent.turn_id, subagent.result = True, turn["id"], ""
        case "item/completed", {"item": {"type": "agentMessage", "text": text}}:
            subagent.result = text
        case "turn/completed", {"turn": turn}:
            result = (turn.get("error") or {}).get("message") or subagent.result
            subagent.running, subagent.result = False, ""
            if turn["status"] != "interrupted":
                yield SubagentFinished(subagent.name, result)
        case "thread/closed", _:
            subagent.running = False
