"""Stand-ins for an agent's skills, in a folder from which its CLI's skill tool loads them.

A CLI acts on much of a SKILL.md unasked, so a stand-in keeps only the name and the instructions.
With no description, the CLI does not list it to the model, which has been told of it already.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from memory.skills import front_matter, swap
from memory.skills.bundle import MAIN, UNTRACKED, BundleFile, FileKind
from memory.skills.catalogue import Skill, read_main
from memory.skills.validation import MAX_MAIN_BYTES

WHOLE = "SKILL.whole.md"

# What a CLI would not pass on as text: it runs !`command`, attaches @path and fills in $1.
_EXPANDED = re.compile(r"![`$]|(```|~~~)\s*!|(?<![A-Za-z0-9])@|\$\d")


def lending_version(skills: Iterable[Skill]) -> str:
    """Changes with a skill's text, and with the entries of its folder. Empty for no skills."""
    return " ".join(f"{skill.stamp}-{_changed_at(skill.location.folder)}" for skill in skills)


def lend(skills: Sequence[Skill], folder: Path) -> None:
    """Makes `folder` hold these and no others. Blocks, and raises `OSError`."""
    files = {
        f"{skill.name}/{name}": file for skill in skills for name, file in _stand_in(skill).items()
    }
    swap.recover(folder)
    if files or folder.exists():
        swap.replace_folder(folder, files)
    folder.mkdir(parents=True, exist_ok=True)  # a CLI reloads only a folder that it found at start


def _stand_in(skill: Skill) -> dict[str, BundleFile]:
    folder = skill.location.folder
    try:
        instructions = front_matter.instructions(read_main(skill))
        files = {entry.name: _link(entry) for entry in folder.iterdir() if _is_support(entry)}
        is_long = (folder / MAIN).stat().st_size > MAX_MAIN_BYTES
    except OSError:
        return {}  # so the tool says that there is no such skill
    # Escaping would alter the skill's own commands, and only so much of a long one has been read.
    if _EXPANDED.search(instructions) or is_long:
        # Without the stamp, Claude Code would say of a new version that it is unchanged.
        instructions = f"Read {WHOLE} (version {skill.stamp}) in the base directory, and follow it."
    name = json.dumps(skill.name, ensure_ascii=False)
    main = BundleFile(f"---\nname: {name}\n---\n{instructions}".encode())
    return files | {MAIN: main, WHOLE: _link(folder / MAIN)}


def _is_support(entry: Path) -> bool:
    """A CLI could take a hidden folder for settings or a plugin."""
    return entry.name not in UNTRACKED and not (entry.name.startswith(".") and entry.is_dir())


def _link(target: Path) -> BundleFile:
    return BundleFile(os.fsencode(target), FileKind.LINK)


def _changed_at(folder: Path) -> int:
    try:
        return folder.stat().st_ctime_ns
    except OSError:
        return 0
