"""Which skills an agent can use. Asked on every turn, so an unchanged skill costs one `stat`."""

import hashlib
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory.files import decode
from memory.scopes import Scope, ScopeKey
from memory.skills import front_matter
from memory.skills.bundle import MAIN, Bundle, read_bundle
from memory.skills.errors import SkillError
from memory.skills.validation import MAX_MAIN_BYTES, NAME
from memory.text import one_line

CLI_FOLDERS = (".claude/skills", ".agents/skills", ".codex/skills", ".kiro/skills")
PROJECTS = "_projects"  # beside the user's skills in the store; no skill can have this name
MAX_SKILLS_IN_FOLDER = 500
USER = ScopeKey(Scope.USER)


@dataclass(frozen=True, slots=True)
class SkillLocation:
    """Where a skill lives, or would."""

    scope_key: ScopeKey
    name: str
    folder: Path  # with no link in it

    def check(self) -> None:
        """Refuses a path that has come to lead somewhere else."""
        if Path(os.path.realpath(self.folder)) != self.folder:
            raise SkillError("link_outside", path=self.folder)

    def read(self) -> Bundle:
        self.check()
        return read_bundle(self.folder.parent, self.folder.name)


@dataclass(frozen=True, slots=True)
class Skill:
    location: SkillLocation
    description: str
    main: str  # the path of SKILL.md
    stamp: str  # changes with that path or its content
    manual: bool  # its author lets only people invoke it
    source: str  # the CLI's folder that it is in, such as `~/.claude/skills`; empty in the store

    @property
    def name(self) -> str:
        return self.location.name


@dataclass(frozen=True, slots=True)
class _Root:
    path: str
    scope_key: ScopeKey
    source: str = ""
    within: Path | None = None  # agents can write there, so a link must not lead out of this


_Signature = tuple[tuple[str, int, int, int], ...]


class Catalogue:
    def __init__(self, store: Path, user_home: Path) -> None:
        self.store = store.resolve()
        self._user_home = user_home.resolve()
        self._roots: dict[tuple[Path, str], list[_Root]] = {}
        self._scans: dict[_Root, tuple[_Signature, list[Skill]]] = {}

    def skills(self, directory: Path, project: str) -> list[Skill]:
        """The project's, then the user's. Of namesakes on one scope, only the first."""
        if (directory, project) not in self._roots:
            self._roots[directory, project] = self._find_roots(directory.resolve(), project)
        found: dict[tuple[Scope, str], Skill] = {}
        for root in self._roots[directory, project]:
            for skill in self._scan(root):
                found.setdefault((root.scope_key.scope, skill.name), skill)
        return list(found.values())

    def locate(self, directory: Path, scope_key: ScopeKey, name: str) -> SkillLocation:
        """The skill of that name on that scope, or else its place in AgEnD's store."""
        for skill in self.skills(directory, scope_key.owner):
            if (skill.location.scope_key, skill.name) == (scope_key, name):
                return skill.location
        if not NAME.fullmatch(name):
            raise SkillError("bad_name", name=name)
        store = Path(os.path.realpath(self._stored(scope_key)))
        return SkillLocation(scope_key, name, store / name)

    def _stored(self, scope_key: ScopeKey) -> Path:
        if scope_key.scope is Scope.USER:
            return self.store
        label = re.sub(r"[^\w-]+", "-", Path(scope_key.owner).name)[:40]
        digest = hashlib.sha256(os.fsencode(scope_key.owner)).hexdigest()[:12]
        return self.store / PROJECTS / f"{label}-{digest}"

    def _find_roots(self, directory: Path, project: str) -> list[_Root]:
        scope_key, home = ScopeKey(Scope.PROJECT, project), self._user_home
        levels = [level for level in _up_to_repository(directory) if level != home]
        return [
            *(
                _Root(str(level / cli), scope_key, cli, within=levels[-1])
                for level in levels
                for cli in CLI_FOLDERS
            ),
            _Root(str(self._stored(scope_key)), scope_key),
            _Root(str(self.store), USER),
            *(_Root(str(home / cli), USER, f"~/{cli}") for cli in CLI_FOLDERS),
        ]

    def _scan(self, root: _Root) -> list[Skill]:
        signature = _signature(root.path)
        if not signature:
            return []
        known, skills = self._scans.get(root, ((), []))
        if known != signature:
            skills = [skill for name, *_ in signature if (skill := _load(root, name))]
            self._scans[root] = signature, skills
        return skills


def unshadowed(skills: Iterable[Skill]) -> list[Skill]:
    """A project's skill hides the user's skill of the same name."""
    first: dict[str, Skill] = {}
    for skill in skills:
        first.setdefault(skill.name, skill)
    return list(first.values())


def read_main(skill: Skill) -> str:
    """Raises `OSError` unless it is as it was listed: an agent may have made it a link since."""
    content = _read(Path(os.path.realpath(skill.main)))
    if _stamp(skill.main, content) != skill.stamp:
        raise OSError(f"{skill.main} has changed")
    return _text(content)


def _up_to_repository(directory: Path) -> list[Path]:
    levels = [directory, *directory.parents]
    for height, level in enumerate(levels, 1):
        with suppress(OSError):
            # A sandbox may leave an empty `.git` as a placeholder.
            if (level / ".git").is_file() or (level / ".git" / "HEAD").is_file():
                return levels[:height]
    return [directory]


def _signature(root: str) -> _Signature:
    """Plain strings, because `pathlib` would cost more than the system calls."""
    try:
        names = sorted(os.listdir(root))[:MAX_SKILLS_IN_FOLDER]  # noqa: PTH208
    except OSError:
        return ()
    found = []
    for name in names:
        try:
            status = os.stat(f"{root}/{name}/{MAIN}")  # noqa: PTH116
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            found.append((name, status.st_ino, status.st_size, status.st_ctime_ns))
    return tuple(found)


def _load(root: _Root, name: str) -> Skill | None:
    folder = Path(os.path.realpath(f"{root.path}/{name}"))
    main = Path(os.path.realpath(folder / MAIN))
    if name.startswith(".") or not f"{name}{folder}".isprintable():
        return None
    if root.within and not (root.within in folder.parents and root.within in main.parents):
        return None
    try:
        content = _read(main)
    except OSError:
        return None
    fields = front_matter.skim(_text(content))
    description, path = fields.get("description"), f"{root.path}/{name}/{MAIN}"
    return Skill(
        SkillLocation(root.scope_key, name, folder),
        description=one_line(description) if isinstance(description, str) else "",
        main=path,
        stamp=_stamp(path, content),
        manual=fields.get("disable-model-invocation") == "true",
        source=root.source,
    )


def _read(main: Path) -> bytes:
    with os.fdopen(os.open(main, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(MAX_MAIN_BYTES) or b""


def _text(content: bytes) -> str:
    return "\n".join(decode(content, errors="replace").splitlines())


def _stamp(path: str, content: bytes) -> str:
    return hashlib.sha256(os.fsencode(path) + content).hexdigest()[:8]
