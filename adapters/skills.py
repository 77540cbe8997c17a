"""Where a CLI looks for skills by itself."""

from collections.abc import Mapping
from pathlib import Path


def own_folders(name: str, env: Mapping[str, str], moved_by: str = "") -> frozenset[str]:
    """`name/skills` in a project, and under `~` unless the variable `moved_by` leads elsewhere."""
    usual = Path(env.get("HOME") or Path.home(), name)
    is_usual = Path(env.get(moved_by) or usual) == usual
    return frozenset([f"{name}/skills", f"~/{name}/skills"] if is_usual else [f"{name}/skills"])
