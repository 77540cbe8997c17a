"""Runs git in a folder that an agent can write to.

AgEnD is outside the agent's sandbox, so nothing that a repository configures may be run.
"""

import asyncio
import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Self

TIMEOUT_SECONDS = 120
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_ERROR_BYTES = 2_000
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.preloadIndex": "false",  # its many threads would leave the event loop no core
}
_INERT_FILTER = {"clean": "", "smudge": "", "process": "", "required": "false"}
# With no protocol allowed, a partial clone cannot run a transport to fetch what it lacks.
_VARIABLES = {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


class GitError(Exception):
    """The message is git's own, or says why it could not run."""


@dataclass(frozen=True, slots=True)
class Output:
    data: bytes
    whole: bool  # false when it was cut off at MAX_OUTPUT_BYTES

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def records(self) -> list[str]:
        """The complete records of a command run with `-z`."""
        return [os.fsdecode(record) for record in self.data.split(b"\0")[:-1]]


@dataclass(frozen=True, slots=True)
class Git:
    directory: Path
    env: Mapping[str, str]

    @classmethod
    async def inside(cls, directory: Path, env: Mapping[str, str]) -> Self:
        """Raises `GitError` unless the directory is in a repository's working tree."""
        git = cls(directory, _environment(env, _SETTINGS))
        if (await git.run("rev-parse", "--is-inside-work-tree")).text.strip() != "true":
            raise GitError("not a git working tree")
        keys = (await git.run("config", "--list", "--name-only", "-z")).records
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        off = {f"{name}.{key}": value for name in filters for key, value in _INERT_FILTER.items()}
        return cls(directory, _environment(env, _SETTINGS | off))

    async def resolve(self, revision: str) -> str | None:
        with contextlib.suppress(GitError):
            return (await self.run("rev-parse", "--verify", "--quiet", revision)).text.strip()
        return None

    async def run(self, *arguments: str) -> Output:
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", *arguments),
                cwd=self.directory,
                env=self.env,
                stdin=DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
            )
        except OSError as error:
            raise GitError(str(error)) from None
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                return await _collect(process)
        except TimeoutError:
            raise GitError(f"git took more than {TIMEOUT_SECONDS} seconds") from None
        finally:
            if process.returncode is None:
                process.kill()


async def _collect(process: asyncio.subprocess.Process) -> Output:
    data, complaint = await asyncio.gather(
        _head(process.stdout, MAX_OUTPUT_BYTES + 1), _head(process.stderr, MAX_ERROR_BYTES)
    )
    if await process.wait():
        raise GitError(complaint.decode(errors="replace").strip())
    return Output(data[:MAX_OUTPUT_BYTES], whole=len(data) <= MAX_OUTPUT_BYTES)


async def _head(stream: asyncio.StreamReader | None, limit: int) -> bytes:
    """The rest is read and dropped, so that git can finish."""
    kept = bytearray()
    while stream and (chunk := await stream.read(MAX_OUTPUT_BYTES)):
        kept += chunk[: limit - len(kept)]
    return bytes(kept)


def _environment(env: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """Settings go in variables, since `-c` cannot carry a filter's name that holds `=`."""
    result = {name: value for name, value in env.items() if not name.startswith("GIT_")}
    for number, (key, value) in enumerate(settings.items()):
        result |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return result | _VARIABLES | {"GIT_CONFIG_COUNT": str(len(settings))}
