"""What a CLI's environment says about where it keeps things."""

from collections.abc import Mapping
from pathlib import Path


def user_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())
