"""Lent skills in OpenCode's own `skill` tool."""

import json
from collections.abc import Mapping
from pathlib import Path

from adapters.acp.shapes import object_at
from adapters.session import LentSkills
from adapters.skills import own_folders

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_PLUGIN = Path(__file__).with_name("skills.js")


def found_folders(env: Mapping[str, str]) -> frozenset[str]:
    if env.get("OPENCODE_DISABLE_EXTERNAL_SKILLS"):
        return frozenset()
    if env.get("OPENCODE_DISABLE_CLAUDE_CODE") or env.get("OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"):
        return own_folders(".agents", env)
    return own_folders(".claude", env) | own_folders(".agents", env)


def with_plugin(env: dict[str, str], lent: LentSkills) -> dict[str, str]:
    try:
        config = object_at(json.loads(env[_CONFIG]))
        config["plugin"] = [*config.get("plugin", ()), _PLUGIN.as_uri()]
    except (ValueError, TypeError):  # the person's own has comments, say; the paths still serve
        return env
    return env | {_CONFIG: json.dumps(config), "AGEND_LENT_SKILLS": str(lent.skills)}
