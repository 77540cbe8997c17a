"""Everything in the CLI's stream that is not the beginning or the end of a turn. No I/O."""

from collections.abc import Iterator

from adapters.claude import errors, usage
from adapters.claude.prompts import texts_of
from adapters.claude.tools import ToolCalls
from adapters.events import (
    AssistantText,
    Compacted,
    Event,
    Failure,
    PlanUpdated,
    SubagentFinished,
    TextDelta,
)
from adapters.session import Json
from adapters.tools.classify import Classifier


class ClaudeStream:
    def __init__(self, classifier: Classifier, *, resumed: bool) -> None:
        self.gauge = usage.ContextGauge()
        self.nominal_window = 0  # the model's own, which the CLI may use only part of
        self._calls = ToolCalls(classifier)
        self._inner_calls = ToolCalls(classifier)
        self._cost = None if resumed else 0.0
        self._error: str | None = None
        self._limit: Json = {}
        self._subagents: dict[str, str] = {}  # descriptions by task id
        self._background_tasks = 0
        self._report_due = False  # a task has ended, and the turn about it has yet to begin
        self._block_has_text = False

    @property
    def has_background_work(self) -> bool:
        return self._background_tasks > 0 or self._report_due

    def failure(self, result: Json) -> Failure | None:
        if not result.get("is_error"):
            return None
        words, status = errors.result_words(result), result.get("api_error_status")
        return errors.api_failure(words, self._error, status, self._limit)

    def read(self, frame: Json, *, in_turn: bool) -> Iterator[Event]:
        match frame:
            case {"parent_tool_use_id": str(), "message": {"content": content}}:
                if in_turn:  # a sub-agent's calls are progress; its words and its plan are its own
                    calls = self._inner_calls
                    events = (*calls.starts(content), *calls.finishes(content, None))
                    yield from (event for event in events if not isinstance(event, PlanUpdated))
            case {"type": "stream_event", "event": event} if not frame.get("parent_tool_use_id"):
                yield from self._partial(event)
            case {"type": "assistant", "error": str(error)}:
                self._error = error
            case {"type": "assistant", "message": message}:
                yield from (AssistantText(t) for t in texts_of(message["content"]) if t.strip())
                yield from self._calls.starts(message["content"])
                yield from self.gauge.update(tokens=usage.input_tokens(message.get("usage") or {}))
            case {"type": "user", "message": {"content": content}}:
                yield from self._calls.finishes(content, frame.get("tool_use_result"))
            case {"type": "system"}:
                yield from self._system(frame, in_turn)
            case {"type": "conversation_reset"}:  # `/clear`: the context must be sent again
                yield Compacted()
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                self._limit = info
                yield from usage.limits(info)
            case {"type": "result"}:
                yield from self._account(frame)

    def _partial(self, event: Json) -> Iterator[TextDelta]:
        match event:
            case {"type": "content_block_start"}:  # each block becomes an `AssistantText`
                self._block_has_text = False
            case {"delta": {"type": "text_delta", "text": text}} if text:
                yield TextDelta(text, first=not self._block_has_text)
                self._block_has_text = True

    def _system(self, frame: Json, in_turn: bool) -> Iterator[Event]:
        match frame:
            case {"subtype": "init"}:
                self._error, self._report_due = None, False
            case {"subtype": "compact_boundary"}:
                yield Compacted()
                left = (frame.get("compact_metadata") or {}).get("post_tokens", 0)
                yield from self.gauge.update(tokens=left)
            case {"subtype": "background_tasks_changed", "tasks": tasks}:
                self._background_tasks = len(tasks)
            case {"subtype": "task_started", "task_type": "local_agent", "task_id": task_id}:
                self._subagents[task_id] = frame.get("description", "")
            case {"subtype": "task_notification", "task_id": task_id, "status": status}:
                description = self._subagents.pop(task_id, None)
                if status != "stopped":
                    self._report_due |= not in_turn and self._background_tasks > 0
                    if description is not None:
                        yield SubagentFinished(description, frame.get("summary", ""))

    def _account(self, result: Json) -> Iterator[Event]:
        used = usage.spent(result, self._cost)
        self._cost = result.get("total_cost_usd")
        models = (result.get("modelUsage") or {}).values()
        self.nominal_window = max((model.get("contextWindow", 0) for model in models), default=0)
        if used.input_tokens or used.output_tokens or used.cost_usd:
            yield used
