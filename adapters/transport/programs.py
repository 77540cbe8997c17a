"""Running a program briefly, for what it prints."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL, PIPE, CompletedProcess

from adapters.events import Cause, Failure
from adapters.session import BackendError

RUN_SECONDS = 20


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
