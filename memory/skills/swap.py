"""Replacing a skill's folder so that a reader, or a crash, finds one whole version."""

import ctypes
import os
import shutil
from contextlib import suppress
from pathlib import Path

from memory.skills.bundle import UNTRACKED, Bundle, write_bundle

_AT_FDCWD = -100  # Linux
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def replace_folder(folder: Path, bundle: Bundle) -> None:
    """An empty bundle removes it. After a crash, call `recover` first."""
    scratch = _scratch(folder)
    new, old = scratch / "new", scratch / "old"
    scratch.mkdir(parents=True)
    try:
        write_bundle(bundle, folder.parent, scratch.name, new.name)
        if folder.exists():
            _keep_untracked(folder, new)
            _keep_modes(folder, new, bundle)
        if not any(new.iterdir()):
            folder.rename(scratch / "removed")
        elif not folder.exists():
            new.rename(folder)
        elif not _exchange(new, folder):
            folder.rename(old)
            new.rename(folder)
    finally:
        recover(folder)


def recover(folder: Path) -> None:
    """Put the old version back if a swap stopped half way, and clear up."""
    scratch = _scratch(folder)
    if not scratch.is_symlink() and (scratch / "old").is_dir() and not folder.exists():
        (scratch / "old").rename(folder)
    remove(scratch)


def remove(path: Path) -> None:
    """As far as it can, and never through a link."""
    with suppress(OSError):
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)


def _scratch(folder: Path) -> Path:
    """On the same file system, with its copies a level deeper than any CLI looks for skills."""
    return folder.with_name(f".agend-{folder.name}")


def _keep_untracked(folder: Path, new: Path) -> None:
    for parent, folders, files in os.walk(folder):
        for name in UNTRACKED.intersection([*folders, *files]):
            source = Path(parent, name)
            target = new / source.relative_to(folder)
            if Path(os.path.realpath(target)) != target or target.parent.is_file():
                continue  # its folder has become something else
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir() and not source.is_symlink():
                shutil.copytree(source, target, symlinks=True, copy_function=_link_or_copy)
            else:
                _link_or_copy(str(source), str(target))
        folders[:] = [name for name in folders if name not in UNTRACKED]


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target, follow_symlinks=False)
    except OSError:
        shutil.copy2(source, target, follow_symlinks=False)


def _keep_modes(folder: Path, new: Path, bundle: Bundle) -> None:
    """What its owner kept from other users stays that way."""
    for path in bundle:
        before, after = folder / path, new / path
        if before.exists() and not after.is_symlink():
            after.chmod(after.stat().st_mode & (before.stat().st_mode | 0o711))
    new.chmod(folder.stat().st_mode | 0o700)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    libc, first, second = ctypes.CDLL(None), bytes(one), bytes(other)
    if hasattr(libc, "renameat2"):
        return not libc.renameat2(_AT_FDCWD, first, _AT_FDCWD, second, _EXCHANGE)
    return hasattr(libc, "renamex_np") and not libc.renamex_np(first, second, _EXCHANGE)
