"""Reads `~/.claude/projects/*/SESSION.jsonl`."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from adapters.claude import errors
from adapters.claude.prompts import CONTEXT_OPEN, blocks_of, texts_of
from adapters.claude.tools import MAX_REMEMBERED, ToolCalls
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
    "<agent-notification>",
    "<teammate-message",
    "<user-prompt-submit-hook>",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "Implement the following plan:\n\n",  # the model's plan, opening a fresh conversation
    "The user wants to clarify these questions.",
)
_OWN_TYPES = ("call-started", "queue-operation", "file-history-snapshot")
_AGENT_SUMMARY = re.compile(r'<summary>Agent "(.{0,500})"')
_ARGUMENTS = re.compile(r"<command-args>(.*)</command-args>", re.DOTALL)
# The CLI's own commands, such as `/model opus`, have their tags in this order, and start no turn.
_LOCAL_COMMAND = re.compile(r"</command-name>\s*<command-message>")
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\..{0,200}?the user said:\n(.*?)"
    r"(?:\n\nNote: The user's next message.*)?",
    re.DOTALL,
)
# Early versions (seen up to 2.1.42) record a message typed during a turn only in the queue.
_STEERS_ONLY_IN_QUEUE = re.compile(r"1\..*|2\.0\..*|2\.1\.[1-4]?\d")


class ClaudeReader:
    """See `adapters.session.TranscriptReader`."""

    def __init__(self, classifier: Classifier) -> None:
        self._calls = ToolCalls(classifier)
        self._answer = ""  # older versions give no stop reason, so only what follows can tell
        self._version = ""
        self._queue: deque[object] = deque(maxlen=MAX_REMEMBERED)

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in _OWN_TYPES or {"parentUuid", "sessionId"} <= record.keys()

    def read(self, record: Json) -> Iterable[Event]:
        self._version = str(record.get("version", self._version))
        match record:
            case {"type": "call-started", "toolUseId": str(call_id), "name": str(name)}:
                # Written as the tool starts, while the reply that holds the call may run on.
                self._answer = ""
                yield from self._calls.start(call_id, name, record.get("input"))
            case {"type": "assistant", "message": dict(message)}:
                yield from self._calls.starts(message.get("content"))
                if not record.get("isSidechain"):
                    yield from self._reply(record, message)
            case {"type": "user", "message": {"content": content}}:
                yield from self._calls.finishes(content, record.get("toolUseResult"))
                for event in _input(record, content):
                    if isinstance(event, TurnEnded):
                        self._answer = ""
                    yield from self.finish()
                    yield event
                yield from self._said_to_a_tool(record, content)
            case {"attachment": {"type": "queued_command", "prompt": content} as steer}:
                yield from _input({**record, **steer}, content)
            case {"type": "queue-operation"} if _STEERS_ONLY_IN_QUEUE.fullmatch(self._version):
                yield from self._queued(record)
            case {"type": "system", "subtype": "turn_duration" | "stop_hook_summary"}:
                if not record.get("hookErrors"):  # a Stop hook may have sent the agent back
                    yield from self.finish()
            case {"type": "system", "subtype": "compact_boundary"}:
                yield Compacted()

    def finish(self) -> Iterator[Event]:
        answer, self._answer = self._answer, ""
        if answer:
            yield TurnEnded(Outcome.COMPLETED, answer)

    def _reply(self, record: Json, message: Json) -> Iterator[Event]:
        text = "\n".join(texts_of(message.get("content")))
        reason = message.get("stop_reason")
        if record.get("isApiErrorMessage"):
            self._answer = ""
            label, status = str(record.get("error")), record.get("apiErrorStatus")
            yield TurnEnded(Outcome.FAILED, failure=errors.api_failure(text, label, status, {}))
        elif text.strip() and message.get("model") != "<synthetic>":
            self._answer = text if reason in (None, *FINAL_STOP_REASONS) else ""
            yield AssistantText(text)
            if reason:
                yield from self.finish()
        if any(block.get("type") == "tool_use" for block in blocks_of(message.get("content"))):
            self._answer = ""

    def _queued(self, record: Json) -> Iterator[Event]:
        match record.get("operation"):
            case "enqueue":
                self._queue.append(record.get("content"))
            case "remove" if self._queue:  # handed to the running turn
                if not str(content := self._queue.popleft()).startswith("/"):
                    yield from _input(record, content)
            case "dequeue" if self._queue:  # starts a turn, and is recorded as its prompt
                self._queue.popleft()
            case "popAll":  # taken back into the input box
                self._queue.clear()

    def _said_to_a_tool(self, record: Json, content: object) -> Iterator[Event]:
        """What the person typed when refusing a call, or in answer to a question."""
        for block in blocks_of(content):
            # An MCP server writes the whole of its result, so it could pose as the person.
            from_mcp = self._calls.name_of(str(block.get("tool_use_id"))).startswith("mcp__")
            if block.get("type") != "tool_result" or from_mcp or record.get("isSidechain"):
                continue
            if not block.get("is_error"):
                yield from _words(_typed_answers(record.get("toolUseResult")))
            elif refusal := _REFUSAL.fullmatch("\n".join(texts_of(block.get("content")))):
                yield from _words([refusal[1]])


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
        yield from _words(map(_without_command, texts))


def _words(texts: Iterable[str]) -> Iterator[Event]:
    words = "\n".join(text for text in texts if not text.startswith(NOT_THE_PERSON))
    if words.strip():
        yield UserMessage(words)


def _without_command(text: str) -> str:
    """Of a slash command that prompts the model, what the person typed after its name."""
    is_prompt = text.startswith("<command-") and not _LOCAL_COMMAND.search(text)
    return found[1] if is_prompt and (found := _ARGUMENTS.search(text)) else text


def _typed_answers(outcome: object) -> list[str]:
    """An option that was only chosen is in the model's words."""
    match outcome:
        case {"questions": questions, "answers": dict(answers)}:
            options = (o for q in blocks_of(questions) for o in blocks_of(q.get("options")))
            offered = {part for o in options for part in str(o.get("label")).split(", ")}
            return [a for a in map(str, answers.values()) if not set(a.split(", ")) <= offered]
    return []


def _is_from_a_person(record: Json) -> bool:
    origin = record.get("origin")
    kind = origin.get("kind") if isinstance(origin, dict) else None
    return kind in (None, "human") and record.get("promptSource") != "system"
