"""Reads a rollout, Codex's transcript.

In a paginated rollout, whose records are numbered, tool calls come from `item_completed` records,
with the ids of the live stream. In code mode nothing earlier names the call; in direct mode the
model's own call does, under the same id. An older rollout has only the model's calls.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from adapters.codex import calls, items, stops
from adapters.codex.errors import turn_failure
from adapters.events import (
    AssistantText,
    Compacted,
    ContextUsed,
    Event,
    Outcome,
    Spent,
    ToolFinished,
    ToolStarted,
    TurnEnded,
    UserMessage,
)
from adapters.session import Json
from adapters.tools.classify import Classifier

RECORD_TYPES = (
    "session_meta",
    "turn_context",
    "world_state",
    "response_item",
    "event_msg",
    "token_usage_record",
    "compacted",
)
MAX_CALLS_REMEMBERED = 1000
# What Codex says in the user's name.
NOT_THE_PERSON = (
    "<environment_context>",
    "<user_instructions>",
    "<user_action>",
    "<user_shell_command>",
    "<turn_aborted>",
    "<subagent_notification>",
    "# AGENTS.md instructions",
)
REQUEST_HEADING = "## My request for Codex:"  # an editor puts open tabs and selections before it


@dataclass(slots=True)
class _OpenCall:
    name: str
    process: str = ""  # see `CallOutput`
    output: str = ""  # so far


class CodexReader:
    """See `adapters.session.TranscriptReader`."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._calls: dict[str, _OpenCall | None] = {}  # by id, oldest first; None once finished
        self._polls: dict[str, str] = {}  # the id of a poll: that of the call which it waits for
        self._serials = count(1)
        self._total_usage: Json | None = None
        self._is_subagent = False
        self._marks_turns = False  # the oldest rollouts do not say where a turn starts or ends
        self._answer = ""

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in RECORD_TYPES and isinstance(record.get("payload"), dict)

    def read(self, record: Json) -> Iterable[Event]:
        try:
            match record["type"]:
                case "event_msg":
                    return list(self._event(record["payload"]))
                case "response_item":
                    return list(self._model_item(record))
                case "session_meta":  # a fork's own comes first, then a copy of its parent's
                    source = record["payload"]["source"]
                    self._is_subagent |= isinstance(source, dict) and "subagent" in source
                case "compacted":
                    return [Compacted()]
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            pass  # a shape that this version does not know
        return []

    def finish(self) -> Iterator[Event]:
        answer, self._answer = self._answer, ""
        if answer and not self._marks_turns:
            yield TurnEnded(Outcome.COMPLETED, answer)

    def _event(self, event: Json) -> Iterator[Event]:
        self._marks_turns |= event["type"] in ("task_started", "task_complete")
        match event:
            case {"type": "item_completed", "item": item}:
                yield from self._item(_as_streamed(item))
            case {"type": "user_message", "message": str(text)}:
                yield from self.finish()
                yield from self._prompt(text)
            case {"type": "agent_message", "message": str(text)}:
                self._answer = "" if event.get("phase") == "commentary" else text
                yield AssistantText(text)
            case {"type": "exec_command_end", "exit_code": code, "aggregated_output": str(text)}:
                # Some versions leave the output out here, and have it in the model's result.
                if text:
                    yield from self._end(ToolFinished(event["call_id"], code == 0, text))
            case {"type": "token_count", "info": dict(info)}:
                yield from self._usage(info)
            case {"type": "task_complete", "error": dict(error)}:
                yield TurnEnded(Outcome.FAILED, failure=turn_failure(error))
            case {"type": "task_complete"}:
                yield TurnEnded(Outcome.COMPLETED, str(event.get("last_agent_message") or ""))
            case {"type": "turn_aborted"}:
                self._answer, self._polls = "", {}
                yield TurnEnded(Outcome.CANCELLED)

    def _prompt(self, text: str) -> Iterator[Event]:
        if text.lstrip().startswith("#") and REQUEST_HEADING in text:
            text = text.rpartition(REQUEST_HEADING)[2].strip()
        # A sub-agent's prompts are written by the agent that started it.
        if text and not self._is_subagent and not text.lstrip().startswith(NOT_THE_PERSON):
            yield UserMessage(text)

    def _item(self, item: Json) -> Iterator[Event]:
        if item["type"] == "userMessage":
            yield from self._prompt(items.text_of(item["content"]))
        elif item["type"] == "agentMessage":
            if text := items.text_of(item["content"]):
                yield AssistantText(text)
        elif started := items.tool_started(item, self._classifier):
            yield from self._start(started)
            yield from self._end(items.tool_finished(item))

    def _model_item(self, record: Json) -> Iterator[Event]:
        match item := record["payload"]:
            case {"name": "update_plan"}:
                yield items.plan_updated(calls.arguments_of(item)["plan"])
            case {"role": "developer", "content": [{"text": str(text)}]} if "ordinal" in record:
                if stopped := stops.events(text, self._classifier):
                    yield from self._start(stopped[0])
                    yield from self._end(stopped[1])
            case {"call_id": str(call_id), "type": str(kind)} if kind.endswith("_output"):
                yield from self._output(call_id, item.get("output") or "")
            case {"type": str(kind)} if kind.endswith("_call"):
                if "ordinal" not in record or item.get("name") in ("exec_command", "apply_patch"):
                    yield from self._call(item, str(record.get("timestamp", "")))

    def _call(self, item: Json, timestamp: str) -> Iterator[Event]:
        call_id = str(item.get("call_id") or f"{timestamp}#{next(self._serials)}")
        if process := calls.polled_process(item):
            for other, call in self._calls.items():
                if call and call.process == process:
                    self._polls[call_id] = other
            if not calls.arguments_of(item).get("chars"):
                return  # waiting for a command is part of that command, as in the live stream
        yield from self._start(calls.describe(self._classifier, call_id, item))
        if not item.get("call_id"):  # the provider ran it, as with a web search: no result follows
            yield from self._end(ToolFinished(call_id, item.get("status") != "failed"))

    def _output(self, call_id: str, output: str | list[Json]) -> Iterator[Event]:
        """In a paginated rollout this matters only for a call that was refused or aborted."""
        if polled := self._polls.pop(call_id, None):
            answered = calls.has_header(output)  # a poll that failed says nothing of the command
            yield from self._end(ToolFinished(call_id, answered))  # if it typed, it was a call
            call_id = polled if answered else ""
        if call := self._calls.get(call_id):
            result = calls.read_output(call.name, output)
            call.process, call.output = result.process, call.output + result.text
            if not result.process:
                yield from self._end(ToolFinished(call_id, result.ok, call.output))

    def _usage(self, info: Json) -> Iterator[Event]:
        if info["total_token_usage"] == self._total_usage:  # repeated when only a limit changes
            return
        self._total_usage = info["total_token_usage"]
        last = info["last_token_usage"]
        yield Spent(int(last["input_tokens"]), int(last["output_tokens"]))
        if window := info.get("model_context_window"):
            yield ContextUsed(min(1.0, last["total_tokens"] / window))

    def _start(self, event: ToolStarted) -> Iterator[Event]:
        self._answer = ""
        if event.call_id not in self._calls:
            if len(self._calls) >= MAX_CALLS_REMEMBERED:
                del self._calls[next(iter(self._calls))]
            self._calls[event.call_id] = _OpenCall(event.name)
            yield event

    def _end(self, event: ToolFinished) -> Iterator[Event]:
        if self._calls.get(event.call_id):
            self._calls[event.call_id] = None
            yield event


def _as_streamed(item: Json) -> Json:
    """A rollout spells an item in Rust's way, and the stream in JavaScript's."""
    streamed = {_camel_case(key): value for key, value in item.items()}
    streamed["type"] = item["type"][0].lower() + item["type"][1:]
    if isinstance(changes := item.get("changes"), dict):
        streamed["changes"] = [{"path": path, "kind": kind} for path, kind in changes.items()]
    return streamed


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
