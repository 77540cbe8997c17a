"""The CLI's own plan mode, which the model can enter by itself. It never outlasts its turn.

Leaving it is no approval here, since under FULL nobody would see the plan. The plan becomes the
turn's answer instead.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from adapters.claude.command import config_folder
from adapters.session import Json

ENTER, EXIT = "EnterPlanMode", "ExitPlanMode"
SUBMITTED = (
    "[AgEnD] The person gets this plan when your turn ends, and will start it or ask for changes. "
    "End your turn now, without repeating the plan."
)


class ClaudePlanMode:
    def __init__(self, env: Mapping[str, str]) -> None:
        self.is_on = False
        self._folder = config_folder(env) / "plans"
        self._plan = ""

    def watch(self, frame: Json) -> None:
        match frame:
            case {"type": "system", "permissionMode": str(mode)}:
                self.is_on = mode == "plan"
            case {"type": "assistant", "parent_tool_use_id": None, "message": message}:
                # Outside its plan mode the CLI rejects the call, and the plan would be lost.
                for block in message["content"]:
                    if block.get("name") == EXIT:
                        self._keep(block["input"])

    def submit(self, arguments: Json) -> Json:
        """The reply to the CLI's request to leave plan mode."""
        self._keep(arguments)
        return {"behavior": "deny", "message": SUBMITTED}

    def answer_with_plan(self, answer: str) -> str:
        plan, self._plan = self._plan, ""
        return answer if plan in answer else f"{plan}\n\n{answer}".strip()

    def is_plan_file(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).parent == self._folder.resolve()

    def _keep(self, arguments: Json) -> None:
        self._plan = str(arguments.get("plan") or self._plan).strip()
