"""Reads `~/.claude/projects/*/SESSION.jsonl`."""

import re
from collections.abc import Iterable, Iterator

from adapters.claude import errors
from adapters.claude.prompts import CONTEXT_OPEN, texts_of
from adapters.claude.tools import ToolCalls
from adapters.events import (
    AssistantText,
    Compacted,
    Event,
    Outcome,
    SubagentFinished,
    TurnEnded,
    UserMessage,
)
from adapters.session import Json
from adapters.tools.classify import Classifier

INTERRUPTED = "[Request interrupted by user"
FINAL_STOP_REASONS = ("end_turn", "stop_sequence", "refusal")
# What the CLI, an editor or AgEnD says in the user's name.
NOT_THE_PERSON = (
    CONTEXT_OPEN,
    "<command-",
    "<local-command-",
    "<bash-",
    "<ide_",
    "<system-reminder>",
    "<task-notification>",
    "<teammate-message",
)
_OWN_TYPES = ("call-started", "queue-operation", "file-history-snapshot")
_AGENT_SUMMARY = re.compile(r'<summary>Agent "(.{0,500})"')


class ClaudeReader:
    """See `adapters.session.TranscriptReader`."""

    def __init__(self, classifier: Classifier) -> None:
        self._calls = ToolCalls(classifier)

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in _OWN_TYPES or {"parentUuid", "sessionId"} <= record.keys()

    def read(self, record: Json) -> Iterable[Event]:
        match record:
            case {"type": "call-started", "toolUseId": str(call_id), "name": str(name)}:
                # Written as the tool starts, while the reply that holds the call may run on.
                yield from self._calls.start(call_id, name, record.get("input"))
            case {"type": "assistant", "message": dict(message)}:
                yield from self._calls.starts(message.get("content"))
                if not record.get("isSidechain"):
                    yield from _reply(record, message)
            case {"type": "user", "message": {"content": content}}:
                yield from self._calls.finishes(content, record.get("toolUseResult"))
                yield from _input(record, content)
            case {"attachment": {"type": "queued_command", "prompt": content} as steer}:
                yield from _input({**record, **steer}, content)
            case {"type": "system", "subtype": "compact_boundary"}:
                yield Compacted()


def _reply(record: Json, message: Json) -> Iterator[Event]:
    text = "\n".join(texts_of(message.get("content")))
    if record.get("isApiErrorMessage"):
        label, status = str(record.get("error")), record.get("apiErrorStatus")
        yield TurnEnded(Outcome.FAILED, failure=errors.api_failure(text, label, status, {}))
    elif text.strip() and message.get("model") != "<synthetic>":
        yield AssistantText(text)
        if message.get("stop_reason") in FINAL_STOP_REASONS:
            yield TurnEnded(Outcome.COMPLETED, text)


def _input(record: Json, content: object) -> Iterator[Event]:
    if any(record.get(flag) for flag in ("isMeta", "isCompactSummary", "isSidechain")):
        return
    texts = texts_of(content)
    whole = "\n".join(texts)
    if whole.startswith(INTERRUPTED):
        yield TurnEnded(Outcome.CANCELLED)
    elif whole.startswith("<task-notification>"):
        if agent := _AGENT_SUMMARY.search(whole):
            result = whole.partition("<result>")[2].rpartition("</result>")[0]
            yield SubagentFinished(agent[1], result)
    elif _is_from_a_person(record):
        words = "\n".join(text for text in texts if not text.startswith(NOT_THE_PERSON))
        if words.strip():
            yield UserMessage(words)


def _is_from_a_person(record: Json) -> bool:
    origin = record.get("origin")
    kind = origin.get("kind") if isinstance(origin, dict) else None
    return kind in (None, "human") and record.get("promptSource") != "system"
