"""Folds one turn's `session/update` notifications into events. No I/O."""

from collections.abc import Callable, Iterator
from typing import Any

from adapters.acp.shapes import at, objects_at, text_at
from adapters.acp.tools import AcpToolCall, exited_badly, output_of, plan_in, plan_steps
from adapters.events import AssistantText, Category, Event, PlanUpdated, TextDelta, ToolFinished
from adapters.session import Json
from adapters.tools.classify import Classifier


class Updates:
    def __init__(
        self, classifier: Classifier, tidy: Callable[[str], str] = str, streams_text: bool = False
    ) -> None:
        self.answer = ""  # the latest whole message
        self.calls: dict[str, AcpToolCall] = {}  # those not yet finished
        self.muted: set[str] = set()  # ids of messages that are not meant for the person
        self._classifier = classifier
        self._tidy = tidy
        self._streams_text = streams_text
        self._announced: set[str] = set()
        self._finished: set[str] = set()
        self._chunks: list[str] = []
        self._message_id = ""

    @property
    def may_run_commands(self) -> bool:
        running = {call.category for call in self.calls.values()}
        return bool(running & {Category.COMMAND, Category.SUBAGENT})

    def read(self, update: Json) -> Iterator[Event]:
        match update.get("sessionUpdate"):
            case "agent_message_chunk":
                if (message_id := text_at(update, "messageId")) != self._message_id:
                    yield from self.end_message()
                    self._message_id = message_id
                text = text_at(update, "content", "text")
                if self._streams_text and text and message_id not in self.muted:
                    yield TextDelta(text, first=not any(self._chunks))
                self._chunks.append(text)
            case "tool_call" | "tool_call_update":
                yield from self._tool(update)
            case "plan":
                yield PlanUpdated(tuple(plan_steps(objects_at(update, "entries"))))

    def note(self, update: Json) -> AcpToolCall:
        """Learn about a call without reporting it."""
        call_id = text_at(update, "toolCallId")
        call = self.calls.get(call_id, AcpToolCall(call_id)).updated(update)
        self.calls[call_id] = call
        return call

    def end_message(self) -> Iterator[Event]:
        text = self._tidy("".join(self._chunks)).strip()
        self._chunks.clear()
        if text and self._message_id not in self.muted:
            self.answer = text
            yield AssistantText(text)

    def end_turn(self) -> Iterator[Event]:
        yield from self.end_message()
        yield from (ToolFinished(call, ok=False) for call in self.calls if call in self._announced)

    def _tool(self, update: Json) -> Iterator[Event]:
        if text_at(update, "toolCallId") in self._finished:
            return
        call = self.note(update)
        status = update.get("status")
        over = status in ("completed", "failed")
        if call.id not in self._announced and (over or call.has_arguments or status != "pending"):
            self._announced.add(call.id)
            yield from self.end_message()
            yield call.started(self._classifier)
        if over:
            self._finished.add(call.id)
            del self.calls[call.id]
            yield from _finish(call, update)


def _finish(call: AcpToolCall, update: Json) -> Iterator[Event]:
    raw = update.get("rawOutput")
    items: list[Any] = [item.get("Json", item.get("Text")) for item in objects_at(raw, "items")]
    shown = [text_at(part, "content", "text") for part in objects_at(update, "content")]
    output = "\n".join(filter(None, map(output_of, items) if items else shown))
    results = items or [raw]
    bad_exit = call.category is Category.COMMAND and any(map(exited_badly, results))
    ok = update["status"] == "completed" and not bad_exit
    yield ToolFinished(call.id, ok, output or output_of(at(raw, "output") or raw))
    yield from filter(None, map(plan_in, results))
