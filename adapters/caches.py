"""Where package managers cache what a sandboxed command installs.

The sandboxes keep `~/.cache` and `~/.npm` read-only, and that stays so: the person runs code from
there. `XDG_CACHE_HOME` is left alone, as it also holds browsers and models that commands only read.
"""

from pathlib import Path

VARIABLES = {
    "npm_config_cache": "npm",
    "YARN_CACHE_FOLDER": "yarn",
    "YARN_GLOBAL_FOLDER": "yarn-berry",
    "BUN_INSTALL_CACHE_DIR": "bun",
    "PIP_CACHE_DIR": "pip",
    "UV_CACHE_DIR": "uv",
    "POETRY_CACHE_DIR": "poetry",
    "GOCACHE": "go-build",
    "GOMODCACHE": "go-mod",
}


def prepare(cache: Path | None) -> dict[str, str]:
    """Create the folder, as a sandbox opens none that is missing, and return the variables."""
    if cache is None:
        return {}
    cache.mkdir(parents=True, exist_ok=True)
    return {variable: str(cache / name) for variable, name in VARIABLES.items()}
