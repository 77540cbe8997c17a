"""Reads the session files of Kiro's v2 and v3 engines."""

from collections.abc import Iterator

from adapters.acp.prompts import unwrap
from adapters.acp.shapes import at, number_at, object_at, objects_at, text_at
from adapters.acp.tools import AcpToolCall, exited_badly, output_of, plan_in
from adapters.events import (
    AssistantText,
    Cause,
    Compacted,
    Event,
    Failure,
    Outcome,
    ToolFinished,
    TurnEnded,
    UserMessage,
)
from adapters.kiro.receipts import without_receipts
from adapters.kiro.usage import context_used, credits_spent
from adapters.session import Json
from adapters.tools.classify import Classifier


class KiroReader:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier
        self._answer = ""  # v3 ends a turn in a record of its own

    @staticmethod
    def recognises(record: Json) -> bool:
        return _is_v2(record) or _is_v3(record)

    def read(self, record: Json) -> Iterator[Event]:
        if _is_v2(record):
            yield from self._read_v2(record["kind"], objects_at(record, "data", "content"))
        elif _is_v3(record):
            yield from self._read_v3(record["payload"])

    def finish(self) -> Iterator[Event]:
        return iter(())

    def _read_v2(self, kind: str, content: list[Json]) -> Iterator[Event]:
        text = "\n".join(text_at(part, "data") for part in content if part.get("kind") == "text")
        match kind:
            case "Prompt":
                yield from _user_message(text)
            case "AssistantMessage":
                if text := without_receipts(text):
                    yield AssistantText(text)
                uses = _parts(content, "toolUse")
                for use in uses:
                    call_id, name = text_at(use, "toolUseId"), text_at(use, "name")
                    call = AcpToolCall(call_id, name, arguments=object_at(use, "input"))
                    yield call.started(self._classifier)
                if not uses:  # v2 has no record for the end of a turn
                    yield TurnEnded(Outcome.COMPLETED, text)
            case "ToolResults":
                for result in _parts(content, "toolResult"):
                    yield from _v2_result(result)
            case "Compaction":
                yield Compacted()
            case "CancelledPrompt":
                yield TurnEnded(Outcome.CANCELLED)

    def _read_v3(self, payload: Json) -> Iterator[Event]:
        text, call_id = text_at(payload, "content"), text_at(payload, "toolCallId")
        match payload["type"]:
            case "user":
                yield from _user_message(text)
            case "assistant" if payload.get("operationType") == "Summary":
                yield Compacted()
            case "assistant" if payload.get("operationType", "Say") == "Say":
                if text := without_receipts(text):
                    self._answer = text
                    yield AssistantText(text)
            case "tool_call":
                name, kind = text_at(payload, "toolName"), text_at(payload, "kind")
                call = AcpToolCall(call_id, name, kind, arguments=object_at(payload, "args"))
                yield call.started(self._classifier)
            case "tool_result":
                ok = payload.get("success") is not False and not exited_badly(text)
                yield ToolFinished(call_id, ok, text)
            case "session_metadata" if payload.get("key") == "contextUsage":
                yield from context_used(number_at(payload, "value", "usagePercentage"))
            case "usage_summary":
                yield from credits_spent(objects_at(payload, "promptTurnSummaries"), "usage")
            case "turn_end":
                answer, self._answer = self._answer, ""
                yield _v3_ending(text_at(payload, "stopReason"), answer)


def _is_v2(record: Json) -> bool:
    return record.get("version") == "v1" and bool(text_at(record, "kind"))


def _is_v3(record: Json) -> bool:
    # Codex's records have a payload too, but also a type of their own.
    return "id" in record and "type" not in record and bool(text_at(record, "payload", "type"))


def _parts(content: list[Json], kind: str) -> list[Json]:
    return [object_at(part, "data") for part in content if part.get("kind") == kind]


def _user_message(text: str) -> Iterator[Event]:
    if words := unwrap(text):
        yield UserMessage(words)


def _v2_result(result: Json) -> Iterator[Event]:
    parts = objects_at(result, "content")
    items = [at(part, "data") for part in parts if part.get("kind") in ("text", "json")]
    ok = result.get("status") == "success" and not any(map(exited_badly, items))
    yield ToolFinished(text_at(result, "toolUseId"), ok, "\n".join(map(output_of, items)))
    yield from filter(None, map(plan_in, items))


def _v3_ending(reason: str, answer: str) -> TurnEnded:
    if reason == "cancelled":
        return TurnEnded(Outcome.CANCELLED)
    if reason == "error":
        return TurnEnded(Outcome.FAILED, failure=Failure(Cause.OTHER, "the turn ended in an error"))
    return TurnEnded(Outcome.COMPLETED, answer)
