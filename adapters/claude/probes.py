"""What can be learnt of an installation without starting a conversation."""

import contextlib
import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from adapters.claude import command, errors
from adapters.environment import user_home
from adapters.failures import version_in
from adapters.sandbox import TRIAL_COMMAND, SandboxProblem
from adapters.session import BackendError, Launch
from adapters.transport import programs

SANDBOX_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat"}  # on Linux, by program
BWRAP = "bwrap --ro-bind / / --dev /dev --unshare-net --unshare-pid --proc /proc"
# The CLI makes a second user namespace inside the first, which AppArmor can refuse by itself.
NESTED = "unshare --user --map-root-user"


async def version(launch: Launch) -> str:
    return version_in(await _output(launch, "--version"))


async def is_logged_out(launch: Launch) -> bool:
    """`auth status` can spend a saved login's refresh token and exit before it saves the next."""
    if not _has_saved_login(launch.env):
        with contextlib.suppress(ValueError, KeyError, TypeError):  # unknown is not logged out
            return not json.loads(await _output(launch, "auth", "status"))["loggedIn"]
    return False


async def try_sandbox(env: Mapping[str, str]) -> SandboxProblem | None:
    """The CLI only looks for these programs, and then fails every command if they do not work."""
    if sys.platform != "linux":
        return None
    path = env.get("PATH")
    if missing := [p for name, p in SANDBOX_PACKAGES.items() if not shutil.which(name, path=path)]:
        return SandboxProblem(missing=tuple(missing))
    nested = NESTED.split() if shutil.which("unshare", path=path) else []
    try:
        done = await programs.run([*BWRAP.split(), *nested, *TRIAL_COMMAND], env)
    except BackendError as error:
        return SandboxProblem(error.failure.detail)
    return SandboxProblem(done.stderr) if done.returncode else None


def _has_saved_login(env: Mapping[str, str]) -> bool:
    own, home = env.get("CLAUDE_CONFIG_DIR"), user_home(env)
    file, key = Path(own or home / ".claude", ".credentials.json"), "claudeAiOauth"
    if sys.platform == "darwin" and not file.exists():  # the tokens are in the keychain
        file, key = Path(own or home, ".claude.json"), "oauthAccount"
    try:
        return bool(json.loads(file.read_bytes())[key])
    except (OSError, ValueError, KeyError, TypeError):
        return False


async def _output(launch: Launch, *arguments: str) -> str:
    argv = [*command.program(launch), *arguments]
    return (await programs.run(argv, command.environment(launch), errors.INSTALL)).stdout
