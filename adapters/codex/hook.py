"""The hook that Codex runs before each tool call: how it is declared, and what its reports mean.

Codex skips a hook that is not trusted, and runs the call when a hook fails in any way but one: exit
status 2 with a reason. So the command turns every failure into that.
"""

import hashlib
import json
import shlex
import sys
from pathlib import Path

from adapters.codex import relay
from adapters.codex.errors import INSTALL
from adapters.session import Json

SOURCE = "/<session-flags>/config.toml"  # Codex's name for a thread's own configuration
KEY = f"{SOURCE}:pre_tool_use:0:0"
TIMEOUT_SECONDS = 30 * 24 * 3600  # after which Codex would run the call
UNREACHABLE = "AgEnD could not be reached to check this call"
TOO_OLD = f"This Codex is too old to confirm that AgEnD's hook is in place. Update it: {INSTALL}"


def config(socket: Path, own: Json, *, guarded: bool) -> Json:
    """To add to a thread's, on resume too. `own` is the person's configuration."""
    handler = {
        "type": "command",
        "command": command(socket),
        "timeout": TIMEOUT_SECONDS,
        "async": False,
    }
    ours = {KEY: {"enabled": True, "trusted_hash": _trust_hash(handler)}}
    hooked: Json = {
        "features.hooks": True,
        "hooks.PreToolUse": [{"hooks": [handler]}],
        "hooks.state": _kept_off(own) | ours,
    }
    # No hook sees what is typed into a running command, such as a shell.
    return hooked | ({"features.unified_exec_tty": False} if guarded else {})


def command(socket: Path) -> str:
    run = shlex.join([sys.executable, "-I", "-S", relay.__file__, str(socket)])
    # To leave a long input unread is one of the ways to fail.
    complain = f"while read -r _; do :; done; echo {UNREACHABLE} >&2"
    return f"{run} || {{ [ $? = {relay.STOPPED_STATUS} ] || {{ {complain}; }}; exit 2; }}"


def check_relay() -> None:
    """Raises `OSError` if the command cannot work, as after an upgrade under a running fleet."""
    for path in (sys.executable, relay.__file__):
        Path(path).stat()


def listing_problem(listing: Json, directory: str) -> str:
    """Why the reply to `hooks/list` shows that the hook will not run. Empty if it will."""
    hooks = (hook for entry in listing["data"] for hook in entry["hooks"])
    match next((hook for hook in hooks if hook["key"] == KEY), None):
        case {"enabled": True, "trustStatus": "trusted"}:
            return ""
        case {"enabled": True}:
            return "Codex does not trust AgEnD's hook. This version of Codex may be too new."
        case None if all(entry["cwd"] != directory for entry in listing["data"]):
            return TOO_OLD  # it lists the server's hooks in place of the thread's
        case _:
            return "Codex does not allow AgEnD's hook. A policy on this machine may turn hooks off."


def _kept_off(own: Json) -> Json:
    """The hooks of a person who turned them all off. Those that they never trusted do not run."""
    if (own.get("features") or {}).get("hooks") is not False:
        return {}
    return {key: {"enabled": False} for key in (own.get("hooks") or {}).get("state") or ()}


def _trust_hash(handler: Json) -> str:
    identity = {"event_name": "pre_tool_use", "hooks": [handler]}
    text = json.dumps(identity, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
