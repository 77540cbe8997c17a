"""Applies a difference to a directory, except where a file is not as the difference found it.

Each file is replaced in one step, and one that is already right is passed over, so a restore that
was cut off is finished by running it again. No link is ever followed: AgEnD is outside the sandbox
of the agents that can write there. All of it blocks.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from agend.snapshots.scan import MAX_SAVED_BYTES
from agend.snapshots.states import (
    LINK,
    Difference,
    FileChange,
    Version,
    git_mode,
    kept_mode,
    parents,
)

PARTIAL_FILE = ".agend-restore.tmp"  # always this one, so that the next try replaces a leftover
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_UNKNOWN = Version("", 0)  # something that no snapshot could hold


@dataclass(slots=True)
class Restoration:
    changed: list[FileChange] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)  # somebody has changed them since
    failed: dict[str, str] = field(default_factory=dict)  # with the reason
    already: int = 0  # files that were as they should be


def preview(directory: Path, difference: Difference) -> Restoration:
    result, removed = Restoration(), set[str]()
    for change in _removals_first(difference):
        if _is_due(directory, change, removed, result):
            result.changed.append(change)
            removed.update([] if change.new else [change.path])
    return result


def apply(directory: Path, difference: Difference, contents: Path) -> Restoration:
    """`contents` has a file for each new version, named after its blob."""
    result = Restoration()
    directory.mkdir(exist_ok=True)
    for change in _removals_first(difference):
        try:
            if _is_due(directory, change, (), result):
                _replace(directory, change, contents)
                result.changed.append(change)
        except OSError as error:
            result.failed[change.path] = error.strerror or str(error)
    _settle_folders(directory, difference)
    return result


def _removals_first(difference: Difference) -> list[FileChange]:
    """A file may stand where a folder was, or the other way round."""
    return sorted(difference.files, key=lambda change: change.new is not None)


def _is_due(
    directory: Path, change: FileChange, removed: Container[str], result: Restoration
) -> bool:
    found = _version_at(directory, change.path)
    if found == change.new:
        result.already += 1
        return False
    if found == change.old and (found or _has_room(directory, change.path, removed)):
        return True
    result.left_alone.append(change.path)
    return False


def _version_at(directory: Path, path: str) -> Version | None:
    """None where there is no such file, though there may be a folder."""
    try:
        with _folder_of(directory, path) as (folder, name):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(status.st_mode):
                return None
            if stat.S_ISLNK(status.st_mode):
                data = os.fsencode(os.readlink(name, dir_fd=folder))
            elif stat.S_ISREG(status.st_mode):
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(name, flags, dir_fd=folder), "rb") as file:
                    data = file.read(2 * MAX_SAVED_BYTES)
            else:
                return _UNKNOWN
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return _UNKNOWN
    blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
    return Version(blob, kept_mode(status.st_mode))


def _has_room(directory: Path, path: str, removed: Container[str]) -> bool:
    """Whether a new file can go there once the `removed` files have gone."""
    for parent in reversed(list(parents(path))):
        whole = directory / parent
        if whole.is_symlink() or not whole.is_dir():
            return parent in removed or not os.path.lexists(whole)
    for folder, folders, names in os.walk(directory / path):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        within = Path(folder).relative_to(directory)
        if any(f"{within}/{name}" not in removed for name in (*names, *links)):
            return False
    return True


def _replace(directory: Path, change: FileChange, contents: Path) -> None:
    with _folder_of(directory, change.path, create=change.new is not None) as (folder, name):
        if change.new is None:
            os.unlink(name, dir_fd=folder)
            return
        with suppress(FileNotFoundError):
            os.unlink(PARTIAL_FILE, dir_fd=folder)
        try:
            _write_partial(folder, change.new, contents / change.new.blob)
            if change.old is None:
                _remove_empty_folders(folder, name)
            os.replace(PARTIAL_FILE, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(PARTIAL_FILE, dir_fd=folder)


def _write_partial(folder: int, version: Version, source: Path) -> None:
    if version.mode == LINK:
        os.symlink(source.read_bytes(), PARTIAL_FILE, dir_fd=folder)
        return
    mode = version.mode
    if mode == git_mode(mode):  # the group may write where it may write to the folder
        mode |= os.fstat(folder).st_mode & stat.S_IWGRP
    descriptor = os.open(PARTIAL_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    with os.fdopen(descriptor, "wb") as file, source.open("rb") as saved:
        shutil.copyfileobj(saved, file)
        os.fchmod(descriptor, stat.S_IMODE(mode))


def _remove_empty_folders(folder: int, name: str) -> None:
    with suppress(FileNotFoundError):
        for _, inner, _, descriptor in os.fwalk(name, topdown=False, dir_fd=folder):
            for each in inner:
                os.rmdir(each, dir_fd=descriptor)
        os.rmdir(name, dir_fd=folder)


def _settle_folders(directory: Path, difference: Difference) -> None:
    """Remove the folders that the difference leaves empty, and make those that were empty."""
    wanted = difference.new_folders
    emptied = {one for change in difference.files if not change.new for one in parents(change.path)}
    for path in sorted((emptied | difference.old_folders) - wanted, reverse=True):
        with suppress(OSError), _folder_of(directory, path) as (folder, name):
            os.rmdir(name, dir_fd=folder)
    for path in sorted(wanted - difference.old_folders):
        with suppress(OSError), _folder_of(directory, path, create=True) as (folder, name):
            os.mkdir(name, dir_fd=folder)


@contextmanager
def _folder_of(directory: Path, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The open folder that holds `path`, and the name in it."""
    *steps, name = path.split("/")
    with ExitStack() as stack:
        folder = os.open(directory, _FOLDER)
        stack.callback(os.close, folder)
        for step in steps:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            folder = os.open(step, _FOLDER, dir_fd=folder)
            stack.callback(os.close, folder)
        yield folder, name
