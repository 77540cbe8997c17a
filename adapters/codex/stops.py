"""The note that is left in a thread's history for a call that was stopped.

Codex reports no item for such a call, and in code mode a script can swallow the reason. The note
tells the model, and gives the stream and the rollout the same events.
"""

import json

from adapters.codex import items
from adapters.events import ToolFinished, ToolStarted
from adapters.session import Json
from adapters.tools.classify import Classifier

OPENING = "This tool call was stopped, and did not run: "


def note(item: Json, reason: str) -> str:
    return OPENING + json.dumps({"reason": reason, **item}, ensure_ascii=False)


def events(text: str, classifier: Classifier) -> tuple[ToolStarted, ToolFinished] | tuple[()]:
    """Nothing, for any other text."""
    if not text.startswith(OPENING):
        return ()
    item = json.loads(text.removeprefix(OPENING))
    started = items.tool_started(item, classifier)
    return (started, ToolFinished(item["id"], False, item["reason"])) if started else ()
