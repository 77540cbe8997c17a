"""Runs git in a folder that an agent can write to.

AgEnD is outside the agent's sandbox, so nothing that a repository configures may be run.
"""

import asyncio
import contextlib
import os
import re
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Self

TIMEOUT_SECONDS = 120
BLOCKING_SECONDS = 0.5
MAX_OUTPUT_BYTES = 4 * 1024 * 1024
MAX_LISTING_BYTES = 64 * 1024 * 1024
MAX_ERROR_BYTES = 2_000
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "false",
    "core.splitIndex": "false",  # or writing an index of our own would add a file to `.git`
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
    whole: bool  # false when it was cut off at the limit

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace")

    @property
    def records(self) -> list[str]:
        """The complete records of a command run with `-z`."""
        return os.fsdecode(self.data).split("\0")[:-1]


@dataclass(frozen=True, slots=True)
class Head:
    """What a repository has checked out."""

    branch: str = ""  # empty when detached
    commit: str = ""  # empty before the first


@dataclass(frozen=True, slots=True)
class Size:
    """Of a diff."""

    files: int = 0
    added: int = 0
    removed: int = 0

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.files + other.files, self.added + other.added, self.removed + other.removed
        )

    @classmethod
    def of(cls, shortstat: str) -> Self:
        found = (re.search(rf"(\d+) {word}", shortstat) for word in ("file", "insert", "delet"))
        return cls(*(int(number[1]) if number else 0 for number in found))


@dataclass(frozen=True, slots=True)
class Git:
    directory: Path
    env: Mapping[str, str]
    timeout: float = TIMEOUT_SECONDS

    @classmethod
    def at(cls, directory: Path, env: Mapping[str, str], **settings: str) -> Self:
        """For commands that read no file's contents, or a repository of AgEnD's own."""
        return cls(directory, _environment(env, _SETTINGS | settings))

    @classmethod
    async def inside(cls, directory: Path, env: Mapping[str, str]) -> Self:
        """Raises `GitError` unless the directory is in a repository's working tree."""
        git = cls.at(directory, env)
        if await git.line("rev-parse", "--is-inside-work-tree") != "true":
            raise GitError("not a git working tree")
        keys = await git.listing("config", "--list", "--name-only", "-z")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
        off = {f"{name}.{key}": value for name in filters for key, value in _INERT_FILTER.items()}
        return cls.at(directory, env, **off)

    def using(self, **variables: str | Path) -> Self:
        return replace(self, env={**self.env, **{k: str(v) for k, v in variables.items()}})

    async def resolve(self, revision: str) -> str:
        """Empty if there is no such thing."""
        return await self.ask("rev-parse", "--verify", "--quiet", revision)

    async def head(self) -> Head:
        branch = self.ask("branch", "--show-current")
        return Head(*await asyncio.gather(branch, self.resolve("HEAD")))

    async def ask(self, *arguments: str) -> str:
        """Its one line, or nothing if git refuses."""
        with contextlib.suppress(GitError):
            return await self.line(*arguments)
        return ""

    def ask_now(self, *arguments: str) -> str:
        """The same for a chat command, which cannot wait. It blocks for a few milliseconds."""
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            output = subprocess.check_output(
                ["git", *arguments],
                cwd=self.directory,
                env=self.env,
                stdin=DEVNULL,
                stderr=DEVNULL,
                timeout=BLOCKING_SECONDS,
            )
            return output.decode(errors="replace").strip()
        return ""

    async def line(self, *arguments: str, given: Iterable[str] = ()) -> str:
        return os.fsdecode((await self.run(*arguments, given=given)).data).removesuffix("\n")

    async def listing(self, *arguments: str, given: Iterable[str] = ()) -> list[str]:
        """All the records of a command run with `-z`."""
        output = await self.run(*arguments, given=given, limit=MAX_LISTING_BYTES)
        if not output.whole:
            raise GitError("too many files")
        return output.records

    async def run(self, *arguments: str, given: Iterable[str] = (), limit: int = 0) -> Output:
        """`given` are the records for its input, which it must read with `-z`."""
        data = os.fsencode("".join(f"{record}\0" for record in given))
        try:
            process = await asyncio.create_subprocess_exec(
                *("git", *arguments),
                cwd=self.directory,
                env=self.env,
                stdin=PIPE if data else DEVNULL,
                stdout=PIPE,
                stderr=PIPE,
            )
        except OSError as error:
            raise GitError(str(error)) from None
        if process.stdin:
            process.stdin.write(data)
            process.stdin.close()
        try:
            async with asyncio.timeout(self.timeout):
                return await _collect(process, limit or MAX_OUTPUT_BYTES)
        except TimeoutError:
            raise GitError(f"git took more than {self.timeout} seconds") from None
        finally:
            if process.returncode is None:
                process.kill()


def repository_root(directory: Path) -> Path | None:
    """The top of the working tree that holds it. A sandbox's empty `.git` does not count."""
    folders = (directory, *directory.parents)
    return next((folder for folder in folders if is_repository(folder / ".git")), None)


def is_repository(dot_git: Path) -> bool:
    return os.path.isfile(dot_git) or os.path.exists(dot_git / "HEAD")  # noqa: PTH110, PTH113


async def _collect(process: asyncio.subprocess.Process, limit: int) -> Output:
    data, complaint = await asyncio.gather(
        _read_up_to(process.stdout, limit + 1), _read_up_to(process.stderr, MAX_ERROR_BYTES)
    )
    status = await process.wait()
    if status and (status != 1 or complaint):  # a silent 1 means that it found nothing
        raise GitError(complaint.decode(errors="replace").strip() or f"git ended with {status}")
    return Output(data[:limit], whole=len(data) <= limit)


async def _read_up_to(stream: asyncio.StreamReader | None, limit: int) -> bytes:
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
