"""Lent skills in OpenCode's own `skill` tool."""

from collections.abc import Mapping
from pathlib import Path

from adapters.opencode import config
from adapters.session import LentSkills
from adapters.skills import own_folders

_PLUGIN = Path(__file__).with_name("skills.js")


def found_folders(env: Mapping[str, str]) -> frozenset[str]:
    if env.get("OPENCODE_DISABLE_EXTERNAL_SKILLS"):
        return frozenset()
    if env.get("OPENCODE_DISABLE_CLAUDE_CODE") or env.get("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"):
        return own_folders(".agents", env)
    return own_folders(".claude", env) | own_folders(".agents", env)


def lend(env: dict[str, str], lent: LentSkills) -> dict[str, str]:
    """Without the plugin, the model can still read them by their paths."""
    plugged = config.with_plugin(env, _PLUGIN)
    return plugged | {"AGEND_LENT_SKILLS": str(lent.skills)} if plugged else env
