"""Finding a program, and running it briefly for what it prints."""

import asyncio
import contextlib
import os
import shutil
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess

from adapters.events import Cause, Failure
from adapters.session import BackendError, Launch

RUN_SECONDS = 20


def find(
    launch: Launch, usual: str, install: str, bundled: Callable[[], str | None] = lambda: None
) -> list[str]:
    """The configured command, else the usual program on the PATH, else one that a package ships."""
    name, *leading = launch.command or (usual,)
    # `Path` would turn ./name into a name to look for on the PATH.
    found = shutil.which(os.path.expanduser(name), path=launch.env.get("PATH"))  # noqa: PTH111
    if not found and not launch.command:
        found = bundled()
    if not found:
        raise BackendError(Failure(Cause.NOT_INSTALLED, f"{name} was not found", install))
    return [str(Path(found).absolute()), *leading]


async def run(
    command: Sequence[str], env: Mapping[str, str], install: str = ""
) -> CompletedProcess[str]:
    """Raises `BackendError` if it cannot be run, with `install` as the fix, or does not end."""
    try:
        child = await asyncio.create_subprocess_exec(
            *command, env=env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
    except OSError as error:
        raise BackendError(Failure(Cause.NOT_INSTALLED, str(error), install)) from error
    try:
        async with asyncio.timeout(RUN_SECONDS):
            printed = await child.communicate()
    except TimeoutError:
        detail = f"`{' '.join(command)}` did not end within {RUN_SECONDS} s"
        raise BackendError(Failure(Cause.TIMED_OUT, detail)) from None
    finally:
        if child.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
    stdout, stderr = (text.decode(errors="replace").strip() for text in printed)
    return CompletedProcess(command, await child.wait(), stdout, stderr)
