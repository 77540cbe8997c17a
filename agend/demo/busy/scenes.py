"""The shape of work.yaml, and what the scripted model does for each step in it."""

import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict

from adapters.scripted.script import (
    Ask,
    HostCall,
    NativeCall,
    Pieces,
    Reply,
    Shell,
    WriteFile,
)
from adapters.scripted.script import Step as ModelStep
from adapters.session import Json

FOLDER = Path(__file__).parent
WORD_SECONDS = 0.14
THINKING_SECONDS = 2.5

TESTS = """\
[ "$1" = --all ] && sleep 8
echo "48 passed"
"""


class Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Step(Written):
    """One reply of the model: some words, one tool call, or both."""

    say: str = ""
    read: str = ""
    edit: str = ""
    write: str = ""
    old: str = ""
    new: str = ""
    run: str = ""
    call: str = ""
    arguments: Json = {}
    question: str = ""
    options: dict[str, str] = {}
    if_refused: str = ""  # the turn's answer, in place of the later steps
    overloaded: bool = False  # for the rest of the turn

    def reply(self, directory: Path, *, slowly: bool) -> Reply:
        words = _spoken(self.say) if slowly and self.say else self.say
        return Reply(tuple(filter(None, (words, self._tool_call(directory)))))

    def _tool_call(self, directory: Path) -> ModelStep | None:
        path = str(directory / (self.read or self.edit or self.write))
        if self.read:
            return NativeCall("Read", {"file_path": path})
        if self.edit:
            change = {"file_path": path, "old_string": self.old, "new_string": self.new}
            return NativeCall("Edit", change)
        if self.write:
            return WriteFile(path, self.new)
        if self.question:
            return Ask(self.question, tuple(self.options), tuple(self.options.values()))
        if self.call:
            return HostCall(self.call, self.arguments)
        return Shell(self.run) if self.run else None


class Scene(Written):
    ask: str
    steps: tuple[Step, ...] = ()


class Part(Written):
    """One agent's."""

    files: dict[str, str]
    opening: tuple[Scene, ...] = ()
    rounds: tuple[Scene, ...] = ()
    answers: str = "I have looked, and nothing on my side stands in the way."  # to another agent

    def lay_out(self, directory: Path) -> None:
        for name, content in (self.files | {"test.sh": TESTS}).items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            (directory / name).write_text(content, encoding="utf-8")


def read_parts() -> dict[str, Part]:
    written = yaml.safe_load((FOLDER / "work.yaml").read_bytes())
    return {name: Part.model_validate(part) for name, part in written.items()}


def _spoken(text: str) -> Pieces:
    pieces: list[str | Callable[[], object]] = [partial(time.sleep, THINKING_SECONDS)]
    for word in re.findall(r"\s*\S{1,12}", text):
        pieces += [word, partial(time.sleep, WORD_SECONDS)]
    return Pieces(tuple(pieces))
