"""Names what a tool call is for.

A call's `subject` is shown where command arguments must not be, so it is only ever the name of
a file, a skill, a wiki page or a program.
"""

import json
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath

from adapters.events import Category, ToolStarted
from adapters.tools.bookkeeping import is_bookkeeping
from adapters.tools.programs import ProgramCall, action_of
from adapters.tools.shell import commands_in

# A command line that does several things is named for the first of these that it does.
_PRECEDENCE = (
    Category.TEST,
    Category.EDIT,
    Category.SKILL,
    Category.WIKI,
    Category.WEB,
    Category.COMMAND,
    Category.READ,
    Category.SEARCH,
)
# Arguments in which the model only says why it calls, in other words each time.
_REMARKS = ("description", "explanation", "__tool_use_purpose")


@dataclass(frozen=True, slots=True)
class Classifier:
    wiki_paths: tuple[Path, ...] = ()

    def command(self, call_id: str, name: str, command: str, directory: str = "") -> ToolStarted:
        """Describe a shell command line."""
        actions = [
            action_of(each, previous)
            for previous, each in pairwise([None, *commands_in(command)])
            if each
        ]
        main = min(actions, key=self._rank, default=ProgramCall(Category.COMMAND, "shell"))
        alike = (action for action in actions if action.kind is main.kind)
        paths = tuple(dict.fromkeys(path for action in alike for path in action.paths))
        category, subject = self._refine(main.kind, paths)
        subject = subject or (_name(paths[0]) if paths else "") or main.title
        return ToolStarted(
            call_id, name, category, subject, command, paths, _fingerprint({"in": directory})
        )

    def tool(
        self,
        call_id: str,
        name: str,
        kind: Category,
        *,
        paths: tuple[str, ...] = (),
        subject: str = "",
        detail: str = "",
        arguments: Mapping[str, object] | None = None,
    ) -> ToolStarted:
        """Describe any other tool, given what kind of tool the CLI says it is."""
        category, page = self._refine(kind, paths)
        subject = page or subject or (_name(paths[0]) if paths else "") or name
        return ToolStarted(
            *(call_id, name, category, subject, detail, paths, _fingerprint(arguments or {})),
            bookkeeping=is_bookkeeping(name, paths),
        )

    def _rank(self, action: ProgramCall) -> tuple[bool, int, bool]:
        kind = action.kind
        category = self._refine(kind, action.paths)[0] if kind is Category.READ else kind
        return action.incidental, _PRECEDENCE.index(category), action.title in ("cd", "[", "shell")

    def _refine(self, kind: Category, paths: tuple[str, ...]) -> tuple[Category, str]:
        """Tell skills and wiki pages from other files, and name them."""
        if kind not in (Category.READ, Category.EDIT):
            return kind, ""
        skills = [path for path in paths if _name(path).lower() == "skill.md"]
        if skills and kind is Category.READ:
            return Category.SKILL, _name(posixpath.dirname(skills[0])) or "SKILL.md"
        for path in paths:
            if _name(path).lower() != "skill.md" and self._is_wiki(path):
                return Category.WIKI, _name(path).removesuffix(".md")
        return kind, ""

    def _is_wiki(self, path: str) -> bool:
        file = _normalise(path)
        if any(folder.lower() == "wiki" for folder in file.parts[:-1]):
            return True
        return any(_is_under(file, _normalise(str(root))) for root in self.wiki_paths)


def _fingerprint(arguments: Mapping[str, object]) -> int:
    return hash(
        json.dumps({k: v for k, v in arguments.items() if k not in _REMARKS}, sort_keys=True)
    )


def _name(path: str) -> str:
    return PurePosixPath(path).name


def _normalise(path: str) -> PurePosixPath:
    if path.startswith(("~/", "$HOME/")):
        path = f"{Path.home()}/{path.partition('/')[2]}"
    return PurePosixPath(posixpath.normpath(path))


def _is_under(file: PurePosixPath, root: PurePosixPath) -> bool:
    """The working directory is unknown here, so a relative path matches wherever it could."""
    if not root.parts:
        return False
    if not root.is_absolute():
        return f"/{root}/" in f"/{file}/"
    tails = range(1) if file.is_absolute() else range(1, len(root.parts))
    return any(file.is_relative_to(PurePosixPath(*root.parts[start:])) for start in tails)
