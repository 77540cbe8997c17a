"""The parameters that threads are started with. Nothing here is written to Codex's own files."""

import json
from dataclasses import replace
from pathlib import Path

from adapters import caches
from adapters.codex.permissions import git_folders, is_git, thread_permissions
from adapters.codex.server import ALLOCATOR
from adapters.session import Json, Permissions, Query, SessionSpec

SESSION_MARK = "AGEND_CODEX_SESSION"
BUILT_IN_KEYS = ("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN")
PROJECT_DOCS = ("AGENTS.md", "AGENTS.override.md")
AGENT_CONFIG = {
    "features.default_mode_request_user_input": True,
    "suppress_unstable_features_warning": True,
    "tools.update_plan.enabled": True,
}
NO_TOOLS_CONFIG = {
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "agents.enabled": False,
    "skills.include_instructions": False,
    "tools.experimental_request_user_input.enabled": False,
    "notify": [],
} | {
    f"features.{name}": False
    for name in (
        "apps",
        "goals",
        "hooks",
        "image_generation",
        "memories",
        "multi_agent",
        "plugins",
        "shell_snapshot",
        "shell_tool",
        "sleep_tool",
        "view_image",
    )
}


def agent_thread(spec: SessionSpec, own: Json, mark: str, scratch: Path | None) -> Json:
    """For `thread/start` and `thread/resume` alike. `own` is the person's configuration."""
    directory = spec.directory.resolve()
    permissions, config = thread_permissions(spec.access, directory, scratch)
    config |= AGENT_CONFIG | _effort(spec.effort)
    config |= {
        "projects": _trust(directory, own),
        # A snapshot doubles the cost of starting a thread, and saves the environment to a file.
        "features.shell_snapshot": (own.get("features") or {}).get("shell_snapshot") or False,
        f"shell_environment_policy.set.{SESSION_MARK}": mark,
        **_hide(_key_variables(own) + list(ALLOCATOR), own),
    }
    if "permissions" in permissions:
        config |= _skip_empty_searches(directory, own) | _caches(spec)
    if scratch:
        config["shell_environment_policy.set.TMPDIR"] = str(scratch)
    return permissions | {
        "cwd": str(directory),
        "model": spec.model or own.get("model"),
        "modelProvider": spec.options.get("provider") or own.get("model_provider"),
        "config": config,
    }


def query_thread(query: Query, own: Json) -> Json:
    return {
        "ephemeral": True,
        "environments": [],
        "approvalPolicy": "never",
        "sandbox": "read-only",
        "baseInstructions": query.instructions,
        "developerInstructions": "",
        "model": query.model,
        "modelProvider": query.options.get("provider"),
        "config": NO_TOOLS_CONFIG | _effort(query.effort) | _no_servers(own),
    }


def fork(directory: Path, own: Json) -> Json:
    """For a copy that is unloaded at once, and so starts nothing."""
    config = {"projects": _trust(directory.resolve(), own)} | _no_servers(own)
    return {"excludeTurns": True, "deferGoalContinuation": True, "config": config}


def attach_arguments(spec: SessionSpec) -> list[str]:
    """The same conversation, model and limits, for Codex's terminal interface."""
    directory, access = spec.directory.resolve(), spec.access
    if access.level is Permissions.ASK:  # its sandbox is too wide where commands run unasked
        access = replace(access, level=Permissions.WORKSPACE)
    permissions, config = thread_permissions(access, directory, scratch=None)
    if "permissions" in permissions:
        config |= _caches(spec)
    config |= _effort(spec.effort) | {
        "model": spec.model,
        "model_provider": spec.options.get("provider"),
        "sandbox_mode": permissions.get("sandbox"),
        "default_permissions": permissions.get("permissions"),
        "approval_policy": "never" if "sandbox" in permissions else "on-request",
    }
    overrides = [f"{key}={_toml(value)}" for key, value in config.items() if value]
    options = [part for override in overrides for part in ("-c", override)]
    # A daemon would go on holding the thread after the person has left.
    return ["resume", "--no-daemon", "--cd", str(directory), *options, spec.resume or "--last"]


def required_key(own: Json) -> str | None:
    """The variable that must hold the API key of the person's default provider."""
    provider = (own.get("model_providers") or {}).get(own.get("model_provider")) or {}
    return provider.get("env_key")


def _no_servers(own: Json) -> Json:
    return {"mcp_servers": {name: {"enabled": False} for name in own.get("mcp_servers") or {}}}


def _toml(value: str | bool | Json) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return "{" + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + "}"


def _caches(spec: SessionSpec) -> Json:
    variables = caches.prepare(spec.access.cache)
    return {f"shell_environment_policy.set.{name}": path for name, path in variables.items()}


def _effort(effort: str | None) -> Json:
    return {"model_reasoning_effort": effort} if effort else {}


def _skip_empty_searches(directory: Path, own: Json) -> Json:
    """Spare Codex the searches for AGENTS.md that are known to find nothing.

    With a denied path it starts a sandbox for each file that it looks for: most of the cost of
    starting a thread, and, as they race, the source of stray folders in the project.
    """
    markers = own.get("project_root_markers") or ()
    folders = (directory, *directory.parents)
    root = next((f for f in folders if any(_is_marked(f / name) for name in markers)), directory)
    if root != directory:
        # The sandbox's own placeholder for `.git` would pass for the project's root.
        is_plain = markers == [".git"] and (root / ".git").is_dir()
        return {"project_root_markers": [".git/HEAD"]} if is_plain else {}
    config: Json = {"project_root_markers": []}
    names = (*PROJECT_DOCS, *(own.get("project_doc_fallback_filenames") or ()))
    if not any((directory / name).exists() for name in names):
        config["project_doc_max_bytes"] = 0
    return config


def _is_marked(path: Path) -> bool:
    return is_git(path) if path.name == ".git" else path.exists()


def _trust(directory: Path, own: Json) -> Json:
    """Codex saves its own verdict in config.toml for a project that has none."""
    projects = own.get("projects") or {}
    repository = [folder.parent for folder in git_folders(directory)[-1:]]
    verdicts = ((projects.get(str(p)) or {}).get("trust_level") for p in (directory, *repository))
    return {str(directory): {"trust_level": next(filter(None, verdicts), "trusted")}}


def _key_variables(own: Json) -> list[str]:
    names = list(BUILT_IN_KEYS)
    for provider in (own.get("model_providers") or {}).values():
        names += [provider.get("env_key"), *(provider.get("env_http_headers") or {}).values()]
    return list(filter(None, names))


def _hide(variables: list[str], own: Json) -> Json:
    """Adds to the person's own rules, in whichever of Codex's two forms they wrote them."""
    policy = own.get("shell_environment_policy") or {}
    if policy.get("filters"):
        return {"shell_environment_policy.filters": dict.fromkeys(variables, "exclude")}
    return {"shell_environment_policy.exclude": [*(policy.get("exclude") or ()), *variables]}
