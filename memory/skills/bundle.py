"""A skill's files, held in memory so that what is checked is what is published.

A sandboxed agent may be changing the folder meanwhile, and AgEnD is not in its sandbox. So below
a trusted `anchor` each step goes through a descriptor, and no link is ever followed.
"""

import hashlib
import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from memory.files import decode
from memory.skills.errors import SkillError, touching

MAIN = "SKILL.md"
MAX_BYTES = 4_000_000
MAX_ENTRIES = 500
MAX_DEPTH = 10
# Kept in a skill's folder without being part of it: never copied, published or removed.
UNTRACKED = frozenset(
    {".git", ".env", ".env.local", ".venv", "node_modules", "__pycache__", ".DS_Store"}
)

_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # opening a pipe would otherwise wait


class FileKind(StrEnum):
    PLAIN = "plain"
    EXECUTABLE = "executable"
    LINK = "link"


@dataclass(frozen=True, slots=True)
class BundleFile:
    content: bytes  # a link's is its target
    kind: FileKind = FileKind.PLAIN

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def text(self) -> str | None:
        try:
            return decode(self.content)
        except UnicodeError:
            return None


Bundle = Mapping[str, BundleFile]  # by relative path; empty for a skill that does not exist


def version_of(bundle: Bundle) -> str:
    listing = "".join(f"{path}\0{f.kind}\0{f.digest}\0" for path, f in sorted(bundle.items()))
    return hashlib.sha256(listing.encode()).hexdigest()[:16] if bundle else ""


def read_bundle(anchor: Path, *inside: str, hard_links: bool = True) -> Bundle:
    """The files in `anchor/inside`, or none if there is no such folder."""
    reader = _BundleReader(hard_links)
    with touching(anchor.joinpath(*inside)), ExitStack() as stack:
        try:
            folder = stack.enter_context(_entered(anchor, inside))
        except FileNotFoundError:
            return {}
        reader.read(folder, "")
    return reader.files


def write_bundle(bundle: Bundle, anchor: Path, *inside: str) -> None:
    """Into a folder that holds none of its files yet."""
    with _entered(anchor, inside, create=True):
        for path, file in bundle.items():
            *parents, name = path.split("/")
            with _entered(anchor, [*inside, *parents], create=True) as folder:
                _write(folder, name, file)


def _write(folder: int, name: str, file: BundleFile) -> None:
    if file.kind is FileKind.LINK:
        os.symlink(file.content, name, dir_fd=folder)
        return
    mode = 0o777 if file.kind is FileKind.EXECUTABLE else 0o666
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    with os.fdopen(descriptor, "wb") as stream:
        stream.write(file.content)


class _BundleReader:
    def __init__(self, hard_links: bool) -> None:
        self.files: dict[str, BundleFile] = {}
        self._hard_links = hard_links
        self._bytes_left = MAX_BYTES
        self._entries_left = MAX_ENTRIES

    def read(self, folder: int, prefix: str) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name not in UNTRACKED:
                    self._take(folder, entry, prefix + entry.name)

    def _take(self, folder: int, entry: os.DirEntry[str], path: str) -> None:
        self._entries_left -= 1
        if self._entries_left < 0 or path.count("/") > MAX_DEPTH:
            raise SkillError("too_many_files", limit=MAX_ENTRIES, depth=MAX_DEPTH)
        if not path.isprintable():
            raise SkillError("bad_file_name", path=repr(path))
        if entry.is_symlink():
            target = os.readlink(os.fsencode(entry.name), dir_fd=folder)
            self.files[path] = BundleFile(target, FileKind.LINK)
        elif entry.is_dir(follow_symlinks=False):
            with _subfolder(folder, entry.name) as below:
                self.read(below, f"{path}/")
        elif entry.is_file(follow_symlinks=False):
            self.files[path] = self._file(os.open(entry.name, _FILE, dir_fd=folder), path)
        else:
            raise SkillError("special_file", path=path)

    def _file(self, descriptor: int, path: str) -> BundleFile:
        with os.fdopen(descriptor, "rb") as stream:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or (status.st_nlink > 1 and not self._hard_links):
                raise SkillError("special_file", path=path)
            content = stream.read(min(status.st_size, self._bytes_left + 1))
        self._bytes_left -= len(content)
        if self._bytes_left < 0:
            raise SkillError("too_large", limit=MAX_BYTES)
        kind = FileKind.EXECUTABLE if status.st_mode & stat.S_IXUSR else FileKind.PLAIN
        return BundleFile(content, kind)


@contextmanager
def _entered(anchor: Path, inside: Sequence[str], *, create: bool = False) -> Iterator[int]:
    with ExitStack() as stack:
        folder = os.open(anchor, _FOLDER)
        stack.callback(os.close, folder)
        for name in inside:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            folder = stack.enter_context(_subfolder(folder, name))
        yield folder


@contextmanager
def _subfolder(parent: int, name: str) -> Iterator[int]:
    if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
        raise SkillError("link_outside", path=name)  # O_NOFOLLOW guards; this says why
    folder = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)
    try:
        yield folder
    finally:
        os.close(folder)
