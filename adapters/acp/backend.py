"""Starts ACP agents: one process for each session, and one for each query."""

import asyncio
import contextlib
import json
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from adapters.acp.errors import cause_in, diagnose, is_lost_session
from adapters.acp.process import AgentProcess
from adapters.acp.session import AcpSession
from adapters.events import Cause, Failure, Outcome, Spent, TurnEnded
from adapters.failures import too_old, version_in
from adapters.sandbox import SandboxProblem
from adapters.session import (
    BackendError,
    Catalog,
    Json,
    Launch,
    Permissions,
    Probe,
    Prompt,
    Query,
    QueryReply,
    SessionSpec,
)
from adapters.transport import programs
from adapters.transport.peer import Refused, RpcError

_BAD_ARGUMENTS = re.compile(r"(unknown|unexpected|unrecognized) argument|--help", re.I)


class AcpBackend(ABC):
    program: str
    install: str  # shell commands, offered as remedies
    login: str
    oldest_version = ""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._env = launch.env
        self._command = launch.command or (self.program,)
        # As the latest session found, by its directory and model. A project can add providers.
        self._catalogs: dict[tuple[Path, str | None], Catalog] = {}

    @property
    def skill_folders(self) -> frozenset[str]:
        return frozenset()

    @abstractmethod
    def attach_command(self, spec: SessionSpec) -> list[str]: ...

    @abstractmethod
    def _session_type(self, greeting: Json) -> type[AcpSession]: ...

    @abstractmethod
    def _environment(self, spec: SessionSpec, *, tools: bool) -> Mapping[str, str]: ...

    def sandbox_problem(self, level: Permissions) -> SandboxProblem | None:
        return None  # nothing would help: these agents have no sandbox

    async def probe(self) -> Probe:
        try:
            status, output = await self._run("--version")
        except BackendError as error:
            return Probe(failure=error.failure)
        if status:
            return Probe(failure=Failure(Cause.CRASHED, output))
        version = version_in(output)
        return Probe(version, self._outdated(version))

    async def open(self, spec: SessionSpec) -> AcpSession:
        try:
            return self._listed(spec, await self._open(spec, self._environment(spec, tools=True)))
        except BackendError as error:
            failure = error.failure
            if failure.cause is Cause.CRASHED and self.oldest_version:
                with contextlib.suppress(BackendError):
                    _, output = await self._run("--version")
                    failure = self._outdated(version_in(output)) or failure
            raise BackendError(failure) from error

    async def catalog(self, spec: SessionSpec) -> Catalog:
        """ACP lists only to a session, so this may open one that is never used."""
        if known := self._catalogs.get((spec.directory, spec.model)):
            return known
        if not spec.directory.is_dir():  # a default workspace is made at the first turn
            spec = replace(spec, directory=Path(tempfile.gettempdir()))
        try:
            session = await self._open(spec, self._environment(spec, tools=False))
        except BackendError as error:
            if not spec.model or error.failure.cause is not Cause.OTHER:
                raise
            return await self.catalog(replace(spec, model=None))  # it may be the model to mend
        await session.close()
        return self._listed(spec, session).catalog

    async def ask(self, query: Query) -> QueryReply:
        instructions = query.instructions
        if query.schema:
            schema = json.dumps(query.schema, ensure_ascii=False)
            instructions += f"\n\nReply with nothing but JSON that fits this schema:\n{schema}"
        with tempfile.TemporaryDirectory(prefix="agend-query-") as empty:
            spec = SessionSpec(
                Path(empty),
                model=query.model,
                effort=query.effort,
                instructions=instructions,
                options=query.options,
            )
            session = await self._open(spec, self._environment(spec, tools=False))
            try:
                session.approvals.refuse_all = True
                await session.send(Prompt(query.text))
                return await _reply(session)
            finally:
                await session.close()

    async def close(self) -> None:  # noqa: B027
        """Sessions own their processes, and nothing else outlasts a call."""

    @property
    def _base_command(self) -> tuple[str, ...]:
        """The command without `acp` and what follows it."""
        command = self._command
        return command[: command.index("acp")] if "acp" in command else command

    def _listed(self, spec: SessionSpec, session: AcpSession) -> AcpSession:
        self._catalogs[spec.directory, spec.model] = session.catalog
        return session

    def _outdated(self, version: str) -> Failure | None:
        return too_old(version, self.oldest_version, self.install)

    def _command_lines(self, spec: SessionSpec) -> list[tuple[str, ...]]:
        """Each is tried if the one before was refused: a wrapper may add `acp` itself."""
        if "acp" in self._command:
            return [self._command]
        return [(*self._command, "acp"), self._command]

    async def _open(self, spec: SessionSpec, env: Mapping[str, str]) -> AcpSession:
        deadline = asyncio.get_running_loop().time() + spec.start_timeout
        process, greeting = await self._connect(spec, env, deadline)
        session = self._session_type(greeting)(process, greeting, spec)
        resuming = bool(spec.resume)
        try:
            async with asyncio.timeout_at(deadline):
                opened = await session.begin()
                resuming = False
                await session.configure(opened)
        except BaseException as error:
            await session.abandon()
            if not isinstance(error, RpcError | TimeoutError):
                raise
            failure = _start_failure(error, process, session.login)
            if resuming and isinstance(error, Refused) and is_lost_session(error):
                failure = Failure(Cause.RESUME_FAILED, failure.detail)
            raise BackendError(failure) from error
        return session

    async def _connect(
        self, spec: SessionSpec, env: Mapping[str, str], deadline: float
    ) -> tuple[AgentProcess, Json]:
        failures = []
        for command in self._command_lines(spec):
            process = await self._spawn(command, spec, env)
            try:
                async with asyncio.timeout_at(deadline):
                    return process, await process.greet()
            except BaseException as error:
                await process.stop()
                if not isinstance(error, RpcError | TimeoutError):
                    raise
                failures.append(_start_failure(error, process, self.login))
            if not _BAD_ARGUMENTS.search(process.last_words):
                break
        raise BackendError(failures[-1])

    async def _spawn(
        self, command: tuple[str, ...], spec: SessionSpec, env: Mapping[str, str]
    ) -> AgentProcess:
        arguments = (self._locate(), *command[1:])
        env = {**env, "PWD": str(spec.directory)}
        process = AgentProcess()
        try:
            await process.spawn(arguments, spec.directory, env)
        except OSError as error:
            raise BackendError(Failure(Cause.OTHER, str(error))) from error
        return process

    def _locate(self) -> str:
        return programs.find(self._launch, self.program, self.install)[0]

    async def _run(self, *arguments: str) -> tuple[int, str]:
        command = (self._locate(), *self._base_command[1:], *arguments)
        done = await programs.run(command, self._env, self.install)
        return done.returncode, f"{done.stdout}\n{done.stderr}".strip()


def _start_failure(error: Exception, process: AgentProcess, login: str) -> Failure:
    if isinstance(error, Refused):
        failure = diagnose(error, login)
        has_no_input = failure.cause is Cause.REJECTED_INPUT  # no message has been sent yet
        return Failure(Cause.OTHER, failure.detail) if has_no_input else failure
    if isinstance(error, TimeoutError):
        return Failure(Cause.TIMED_OUT, "the agent did not answer in time")
    words = process.last_words
    if cause_in(words) is Cause.NOT_LOGGED_IN:
        return Failure(Cause.NOT_LOGGED_IN, words, login)
    return Failure(Cause.CRASHED, words)


async def _reply(session: AcpSession) -> QueryReply:
    spent = Spent()
    async for event in session.events():
        match event:
            case Spent():
                spent = Spent(
                    spent.input_tokens + event.input_tokens,
                    spent.output_tokens + event.output_tokens,
                    credits=(spent.credits or 0) + (event.credits or 0) or None,
                )
            case TurnEnded(Outcome.COMPLETED, answer):
                return QueryReply(answer, spent)
            case TurnEnded(_, _, failure):
                raise BackendError(failure or Failure(Cause.OTHER, "the agent cancelled the query"))
    raise BackendError(Failure(Cause.CRASHED, "the agent ended without an answer"))
