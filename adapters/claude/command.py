"""Finding the CLI, and its command lines and environment."""

import glob
import json
import re
import shutil
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from adapters.claude import access, errors, skills
from adapters.environment import user_home
from adapters.session import Json, Launch, Query, SessionSpec
from adapters.transport import programs
from adapters.transport.mcp import SERVER

MAX_FOLDER_CHARS = 200  # the CLI hashes a longer name for a folder of transcripts
ENTRYPOINT = "sdk-py"  # driven by a program, so questions may be asked of it
STREAMING = ("--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json")

# The person's own environment wins over these.
DEFAULT_ENV = {
    "CLAUDE_CODE_ENTRYPOINT": ENTRYPOINT,
    "CLAUDE_CODE_MAX_RETRIES": "4",  # about 8 s; the usual 10 hide a bad key for three minutes
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    "CLAUDE_CODE_ENABLE_TASKS": "0",  # TodoWrite gives the plan whole, after a resume too
}
# Any settings file could otherwise turn every hook off this way, even in a running CLI.
KEEP_HOOKS = {"env": {"CLAUDE_CODE_SIMPLE": "0"}}
# Or a command in the CLI's plan mode is judged by a model, and never put to AgEnD.
PLAN_SETTINGS = {"useAutoModeDuringPlan": False}


def program(launch: Launch) -> list[str]:
    return programs.find(launch, "claude", errors.INSTALL, _bundled)


def environment(launch: Launch) -> dict[str, str]:
    env = {**DEFAULT_ENV, **launch.env}
    env.pop("CLAUDECODE", None)  # set when AgEnD itself was started from Claude Code
    return env


def config_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or user_home(env) / ".claude")


def folder_name(directory: Path) -> str:
    path = str(directory.resolve())
    return re.sub(r"[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", path)


def transcript(env: Mapping[str, str], directory: Path, session_id: str) -> Path | None:
    """Where the file is, which depends on where the conversation began, or else will be."""
    projects = config_folder(env) / "projects"
    if found := next(projects.glob(f"*/{glob.escape(session_id)}.jsonl"), None):
        return found
    folder = folder_name(directory)
    return projects / folder / f"{session_id}.jsonl" if len(folder) <= MAX_FOLDER_CHARS else None


def session_flags(spec: SessionSpec, session_id: str) -> list[str]:
    settings = access.settings(spec.access) | PLAN_SETTINGS | (KEEP_HOOKS if spec.guarded else {})
    flags = [
        *STREAMING,
        f"--resume={session_id}" if spec.resume else f"--session-id={session_id}",
        "--replay-user-messages",
        "--permission-prompt-tool=stdio",
        "--system-prompt-snapshot=off",  # or a resume would keep the first instructions
        f"--permission-mode={access.permission_mode(spec.access)}",
        f"--settings={json.dumps(settings)}",
        *skills.flags(spec.skills),
        *model_flags(spec),
    ]
    if spec.streams_text:
        flags.append("--include-partial-messages")
    if spec.tools:
        servers = {"mcpServers": {SERVER: {"type": "sdk", "name": SERVER}}}
        flags.append(f"--mcp-config={json.dumps(servers)}")
    return flags


def query_flags(query: Query) -> list[str]:
    schema = [f"--json-schema={json.dumps(_lenient(query.schema))}"] if query.schema else []
    return [
        *STREAMING,
        "--tools=",
        "--strict-mcp-config",
        "--no-session-persistence",
        "--disable-slash-commands",
        # The person's settings may hold their provider and key, so only what acts is turned off.
        "--setting-sources=user",
        f"--settings={json.dumps({'disableAllHooks': True})}",
        *schema,
        *model_flags(query),
    ]


def model_flags(choice: SessionSpec | Query) -> list[str]:
    chosen = {"--model": choice.model, "--effort": choice.effort}
    return [f"{flag}={value}" for flag, value in chosen.items() if value]


def _lenient(schema: Json) -> Json:
    """The CLI sends back a reply that leaves a required field out, so what may be null is not."""
    if "anyOf" in schema:
        return schema | {"anyOf": [_lenient(choice) for choice in schema["anyOf"]]}
    if "items" in schema:
        return schema | {"items": _lenient(schema["items"])}
    if "properties" not in schema:
        return schema
    fields = {name: _lenient(field) for name, field in schema["properties"].items()}
    needed = [n for n, field in fields.items() if "null" not in field.get("type", "null")]
    return schema | {"properties": fields, "required": needed}


def _bundled() -> str | None:
    package = find_spec("claude_agent_sdk")  # found, not imported
    if package is None or package.origin is None:
        return None
    return shutil.which("claude", path=Path(package.origin).with_name("_bundled"))
