"""`unless: tests_passed`: which calls edit, which test, and what a line's exit status proves."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from adapters.events import Category
from adapters.tools.classify import Classifier
from adapters.tools.steps import deciding_script, steps_in
from agend.git import repository_root
from agend.stored import Key, Model

MAX_NESTING = 3  # of brackets and shells around a test that counts


class TestState(Model):
    passed: bool = False  # a test has passed since the last edit, and none has failed since
    edited: bool = False  # in this turn, or in a failed one that it goes on from


TEST_STATE = Key[TestState]("guards.test_state", TestState())


@dataclass(slots=True)
class LineEffects:
    """What running one command line does to `TestState.passed`."""

    passed: bool  # afterwards, if the line succeeds
    edits: bool = False
    tests: bool = False
    untested: list[str] = field(default_factory=list)  # the steps that can run without a pass


def effects_of(command: str, directory: Path, *, passed: bool) -> LineEffects:
    """A test vouches only for what `&&` joins to it: a pipe, `;` or `||` hides its failure."""
    return _effects(command, directory, passed, "pipefail" in command, MAX_NESTING)


def _effects(
    command: str, directory: Path, passed: bool, pipefail: bool, depth: int
) -> LineEffects:
    line = LineEffects(passed)
    before_pipeline = passed
    for step in steps_in(command):
        if not step.operator.startswith("|") or step.operator == "||":
            line.passed = before_pipeline = line.passed if step.operator == "&&" else passed
        elif not pipefail:
            line.passed &= before_pipeline
        if not line.passed:
            line.untested.append(step.script)
        call = Classifier().command("", "", step.script)
        if call.category is Category.TEST:
            line.tests = True
            inner = deciding_script(step.script)
            vouches = inner is None or (
                depth > 0 and _effects(inner, directory, False, pipefail, depth - 1).passed
            )
            line.passed |= vouches and step.operator != "||"
        elif call.category is Category.EDIT and changes_work(call.paths, directory):
            line.edits, line.passed, passed = True, False, False
    return line


def changes_work(paths: Iterable[str | Path], directory: Path) -> bool:
    """Scratch files, drafts and a CLI's own notes need no test. Unknown files may."""
    files = [locate(path, directory) for path in paths]
    return not files or any(
        file.is_relative_to(os.path.realpath(directory)) or repository_root(file.parent)
        for file in files
    )


def locate(path: str | Path, directory: Path) -> Path:
    """The real file that an agent means. Unlike `Path`'s methods, this raises for no name."""
    spelled = str(path).replace("\0", "").replace("$HOME/", "~/")
    return Path(os.path.realpath(directory / os.path.expanduser(spelled)))  # noqa: PTH111
