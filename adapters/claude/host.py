"""What the CLI calls in AgEnD's process: the hooks around a compaction."""

from collections.abc import Callable, Iterator

from adapters.session import Json

# The CLI swaps a hook's context of over 10,000 UTF-16 units for a preview, so each of several
# hooks carries a part.
RECALL_PART_CHARS = 9000
RECALL_HOOKS = 12

HOOKS = {
    "PreCompact": [{"hookCallbackIds": ["before"]}],
    "SessionStart": [
        {"matcher": "compact", "hookCallbackIds": [str(part) for part in range(RECALL_HOOKS)]}
    ],
}


class ContextReminder:
    """Gives the model AgEnD's context again when the CLI compacts in the middle of a turn."""

    def __init__(self, recall: Callable[[], str]) -> None:
        self._recall = recall
        self._parts: dict[str, str] = {}

    def on_hook(self, request: Json) -> Json:
        if request["callback_id"] == "before":
            # A compaction that was asked for ends its turn, and the next prompt brings it all.
            text = self._recall() if request["input"].get("trigger") == "auto" else ""
            self._parts = {str(n): part for n, part in enumerate(_split(text))}
        elif part := self._parts.pop(request["callback_id"], ""):
            output = {"hookEventName": "SessionStart", "additionalContext": part}
            return {"hookSpecificOutput": output}
        return {}


def _split(text: str) -> Iterator[str]:
    """Parts that end with a whole line where they can."""
    while text:
        end = RECALL_PART_CHARS
        while len(text[:end].encode("utf-16-le", "replace")) > 2 * RECALL_PART_CHARS:
            end -= RECALL_PART_CHARS // 10
        if end < len(text):
            end = text.rfind("\n", end // 2, end) + 1 or end
        yield text[:end]
        text = text[end:]
