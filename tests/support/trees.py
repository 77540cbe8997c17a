"""A directory as a value that can be compared, and a way to change one."""

import os
import stat
import subprocess
from pathlib import Path


def tree_of(directory, skipping=(".git", ".claude")):
    """Each folder, each link with its target, and each file with its mode and bytes.

    Claude Code's sandbox leaves an empty `.claude` behind.
    """
    found = {}
    for folder, folders, names in os.walk(directory):
        folders[:] = [name for name in folders if name not in skipping]
        for path in (Path(folder, name) for name in (*folders, *names) if name not in skipping):
            if path.is_symlink():
                entry = str(path.readlink())
            elif path.is_file():
                entry = (oct(stat.S_IMODE(path.stat().st_mode)), path.read_bytes())
            else:
                entry = None
            found[str(path.relative_to(directory))] = entry
    return found


def shell(directory, env, script):
    command = ["sh", "-ec", f"umask 022\n{script}"]
    done = subprocess.run(command, cwd=directory, env=env, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
