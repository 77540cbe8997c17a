"""The same call gives the same result three times in a turn, and nothing new came between."""

import re

from adapters.events import Category, Event, ToolFinished, ToolStarted, TurnEnded
from reflection.loops.detector import Recent, fold, is_waiting

CALL_REPEATS = 3

# What differs between two runs that did the same. In a poll, a time may be the news.
_TIMING = re.compile(r"\b\d++(?:\.\d++)? ?(?:m?s|seconds)\b")
_TIME_TAKEN = re.compile(rf"\b(?:in|took|after) {_TIMING.pattern}")
_REPEATS_WANTED = re.compile(
    r"\b(?:(?:\d+|three|four|five|ten|several|a few|multiple) times|flaky|poll\w*|keep \w+ing"
    r"|(?:(?:re)?run|(?:re)?try|check|wait|repeat|watch)\b[^.]{0,80}\buntil|repeatedly|benchmark)\b"
    r"|[\d三四五十幾几多] ?[次遍]|直到|輪詢|轮询|不[穩稳]定"
)


class RepeatedCalls:
    def __init__(self) -> None:
        self._running: Recent[str, ToolStarted] = Recent()
        self._counts: Recent[int, int] = Recent()  # by the hash of a call and its result
        self._wanted = False

    def person_said(self, text: str) -> None:
        self._counts.clear()
        self._wanted |= _REPEATS_WANTED.search(fold(text)) is not None

    def observe(self, event: Event) -> str | None:
        match event:
            case ToolStarted(call_id):
                self._running[call_id] = event
            case ToolFinished(call_id) if call_id in self._running:
                return self._finished(self._running.pop(call_id), event)
            case TurnEnded():
                self._running.clear()
                self._counts.clear()
                self._wanted = False
        return None

    def _finished(self, call: ToolStarted, result: ToolFinished) -> str | None:
        # Different edits to one file can look alike from here, as can calls that tell nothing.
        may_have_written = result.ok and call.category in (Category.EDIT, Category.WIKI)
        is_known = call.detail or (call.paths and result.output)
        if self._wanted or may_have_written or not is_known or is_waiting(call):
            self._counts.clear()
            return None
        output = result.output
        if call.category is Category.TEST:
            output = _TIMING.sub("", output)
        elif not result.ok:
            output = _TIME_TAKEN.sub("", output)
        key = hash((call.name, call.detail, call.paths, call.fingerprint, result.ok, output))
        if key not in self._counts:
            self._counts = Recent(dict.fromkeys(self._counts, 0))  # something new was learnt
        self._counts[key] = self._counts.get(key, 0) + 1
        return (call.detail or call.paths[0]) if self._counts[key] >= CALL_REPEATS else None
