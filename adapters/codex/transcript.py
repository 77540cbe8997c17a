"""Reads a rollout, Codex's transcript.

Tool calls come from `item_completed` records, whose ids are those of the live stream. In code mode
nothing earlier names the call; in direct mode the model's own call does, under the same id.
"""

import json
import re
from collections.abc import Iterable, Iterator

from adapters.codex import items
from adapters.codex.errors import turn_failure
from adapters.events import (
    AssistantText,
    Category,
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
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
STILL_RUNNING = "Process running with session ID"


class CodexReader:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._is_finished: dict[str, bool] = {}  # by call id, oldest first
        self._total_usage: Json | None = None

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in RECORD_TYPES and isinstance(record.get("payload"), dict)

    def read(self, record: Json) -> Iterable[Event]:
        try:
            match record["type"]:
                case "event_msg":
                    return list(self._event(record["payload"]))
                case "response_item":
                    return list(self._model_item(record["payload"]))
                case "compacted":
                    return [Compacted()]
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
            pass  # a shape that this version does not know
        return []

    def _event(self, event: Json) -> Iterator[Event]:
        match event:
            case {"type": "item_completed", "item": item}:
                yield from self._item(_as_streamed(item))
            # These two are all that threads from before Codex's paginated history have.
            case {"type": "user_message", "message": str(text)}:
                yield UserMessage(text)
            case {"type": "agent_message", "message": str(text)}:
                yield AssistantText(text)
            case {"type": "token_count", "info": dict(info)}:
                yield from self._usage(info)
            case {"type": "task_complete", "error": dict(error)}:
                yield TurnEnded(Outcome.FAILED, failure=turn_failure(error))
            case {"type": "task_complete"}:
                yield TurnEnded(Outcome.COMPLETED, str(event.get("last_agent_message") or ""))
            case {"type": "turn_aborted"}:
                yield TurnEnded(Outcome.CANCELLED)

    def _item(self, item: Json) -> Iterator[Event]:
        if item["type"] in ("userMessage", "agentMessage"):
            if text := items.text_of(item["content"]):
                yield UserMessage(text) if item["type"] == "userMessage" else AssistantText(text)
        elif started := items.tool_started(item, self._classifier):
            yield from self._start(started)
            yield from self._finish(items.tool_finished(item))

    def _model_item(self, item: Json) -> Iterator[Event]:
        match item:
            case {"type": "function_call", "name": "exec_command", "call_id": str(call_id)}:
                command = str(json.loads(item["arguments"])["cmd"])
                yield from self._start(self._classifier.command(call_id, "exec_command", command))
            case {"type": "custom_tool_call", "name": "apply_patch", "call_id": str(call_id)}:
                paths = tuple(PATCHED_FILE.findall(item["input"]))
                edit = self._classifier.tool(call_id, "apply_patch", Category.EDIT, paths=paths)
                yield from self._start(edit)
            case {"type": "function_call", "name": "update_plan"}:
                yield items.plan_updated(json.loads(item["arguments"])["plan"])
            case {"call_id": call_id, "output": output} if call_id in self._is_finished:
                # A call that was refused or aborted has no `item_completed`.
                text = items.text_of(output)
                header = text.partition("\nOutput:")[0]
                if STILL_RUNNING not in header:
                    code = EXIT_CODE.search(header)
                    ok = code is not None and code[1] == "0"
                    yield from self._finish(ToolFinished(call_id, ok, text))

    def _usage(self, info: Json) -> Iterator[Event]:
        if info["total_token_usage"] == self._total_usage:  # repeated when only a limit changes
            return
        self._total_usage = info["total_token_usage"]
        last = info["last_token_usage"]
        yield Spent(int(last["input_tokens"]), int(last["output_tokens"]))
        if window := info.get("model_context_window"):
            yield ContextUsed(min(1.0, last["total_tokens"] / window))

    def _start(self, event: ToolStarted) -> Iterator[Event]:
        if event.call_id not in self._is_finished:
            if len(self._is_finished) >= MAX_CALLS_REMEMBERED:
                del self._is_finished[next(iter(self._is_finished))]
            self._is_finished[event.call_id] = False
            yield event

    def _finish(self, event: ToolFinished) -> Iterator[Event]:
        if not self._is_finished[event.call_id]:
            self._is_finished[event.call_id] = True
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
