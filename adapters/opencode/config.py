"""The settings that OpenCode takes from a variable, on top of the person's files."""

import json
from collections.abc import Mapping
from pathlib import Path

from adapters.acp.shapes import object_at

VARIABLE = "OPENCODE_CONFIG_CONTENT"


def with_plugin(env: Mapping[str, str], script: Path) -> dict[str, str] | None:
    """The plugin comes after any others. None unless the variable is plain JSON."""
    try:
        config = object_at(json.loads(env[VARIABLE]))
        config["plugin"] = [*config.get("plugin", ()), script.as_uri()]
    except (ValueError, TypeError):  # the person's own has comments, say
        return None
    return {**env, VARIABLE: json.dumps(config, ensure_ascii=False)}
