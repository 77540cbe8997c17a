"""Where a CLI looks for skills by itself."""

from collections.abc import Mapping
from pathlib import Path

from adapters.environment import user_home


def own_folders(name: str, env: Mapping[str, str], moved_by: str = "") -> frozenset[str]:
    """`name/skills` in a project, and under `~` unless the variable `moved_by` leads elsewhere."""
    usual = user_home(env) / name
    is_usual = Path(env.get(moved_by) or usual) == usual
    return frozenset([f"{name}/skills", f"~/{name}/skills"] if is_usual else [f"{name}/skills"])
