"""Claude Code as a backend."""

import asyncio
import contextlib
import json
import tempfile
import uuid
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path

from adapters.claude import catalog, command, errors, probes, prompts, skills, usage
from adapters.claude.history import ClaudeHistory
from adapters.claude.session import EXIT_SECONDS, ClaudeSession
from adapters.claude.stream import ClaudeStream
from adapters.claude.wire import Wire
from adapters.events import Cause, Failure
from adapters.sandbox import SandboxCheck, SandboxProblem
from adapters.session import (
    BackendError,
    Catalog,
    Json,
    Launch,
    Permissions,
    Probe,
    Query,
    QueryReply,
    Session,
    SessionSpec,
)
from adapters.tools.classify import Classifier
from adapters.transport.peer import RpcError

QUERY_ENV = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "ENABLE_TOOL_SEARCH": "false",
}


class ClaudeBackend:
    """See `adapters.session.Backend`. Each session and each query has a process of its own."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._sessions: set[ClaudeSession] = set()
        self._sandbox = SandboxCheck()
        self._models: list[Json] = []  # as the latest process listed them
        self.skill_folders = skills.found_folders(launch.env)
        self.history = ClaudeHistory(launch.env)

    def sandbox_problem(self, level: Permissions) -> SandboxProblem | None:
        return self._sandbox.problem if level is Permissions.WORKSPACE else None

    async def probe(self) -> Probe:
        await self._has_sandbox()
        try:
            if not (version := await probes.version(self._launch)):
                return Probe(failure=errors.not_installed("the command did not give a version"))
            failure = errors.outdated(version)
            if not failure and await probes.is_logged_out(self._launch):
                failure = Failure(Cause.NOT_LOGGED_IN, fix=errors.LOGIN)
        except BackendError as error:
            return Probe(failure=error.failure)
        return Probe(version, failure)

    async def open(self, spec: SessionSpec) -> Session:
        if spec.access.level is Permissions.WORKSPACE and not await self._has_sandbox():
            spec = replace(spec, access=replace(spec.access, sandboxed=False))
        session = ClaudeSession(self._launch, spec)
        try:
            await session.start()
        except BackendError as error:
            raise BackendError(await self._diagnose(error.failure)) from error
        self._sessions = {session, *(other for other in self._sessions if other.is_alive)}
        self._models = session.models
        return session

    async def catalog(self, spec: SessionSpec) -> Catalog:
        self._models = self._models or await self._list_models()
        return catalog.read(self._models, spec.model)

    async def ask(self, query: Query) -> QueryReply:
        stream = ClaudeStream(Classifier(), resumed=False)
        results: list[Json] = []
        attempts: list[Json] = []  # at the structured reply

        def on_frame(frame: Json) -> None:
            list(stream.read(frame, in_turn=True))  # it notes the cause of a failure
            attempts.extend(_structured_outputs(frame))
            if frame.get("type") == "result":
                results.append(frame)
                wire.kill()  # nothing is saved, so there is nothing to wait for

        wire = Wire(str(uuid.uuid4()), on_frame, _refuse)
        async with self._started_for(query, wire):
            try:
                await wire.request("initialize", systemPrompt=[query.instructions])
                wire.write(prompts.verbatim_message(query.text))
                await wire.ended.wait()
            except RpcError as error:
                failure = await self._diagnose(Failure(Cause.CRASHED, str(error)))
                raise BackendError(failure) from error
            finally:
                wire.kill()
                await wire.stop()
        if not results:
            raise BackendError(Failure(Cause.CRASHED, wire.last_words))
        # The CLI refuses a whole reply for one malformed part. The caller can use the rest.
        if not attempts and (refusal := stream.failure(results[0])):
            raise BackendError(refusal)
        text = (
            json.dumps(attempts[-1], ensure_ascii=False) if attempts else results[0].get("result")
        )
        return QueryReply(text or "", usage.spent(results[0], 0.0))

    def attach_command(self, spec: SessionSpec) -> list[str]:
        resume = [f"--resume={spec.resume}"] if spec.resume else []
        flags = [*resume, *skills.flags(spec.skills), *command.model_flags(spec)]
        return [*command.program(self._launch), *flags]

    async def close(self) -> None:
        sessions, self._sessions = self._sessions, set()
        await asyncio.gather(*(session.close() for session in sessions))

    async def _list_models(self) -> list[Json]:
        wire = Wire(str(uuid.uuid4()), lambda _: None, _refuse)
        async with self._started_for(Query("", ""), wire):
            try:
                return list((await wire.request("initialize")).get("models") or ())
            except RpcError as error:
                raise BackendError(Failure(Cause.CRASHED, str(error))) from error
            finally:
                await wire.stop(EXIT_SECONDS)  # not killed: it may be saving a refreshed login

    @contextlib.asynccontextmanager
    async def _started_for(self, query: Query, wire: Wire) -> AsyncIterator[None]:
        """With no tools, in an empty folder. The block must stop it."""
        argv = command.program(self._launch) + command.query_flags(query)
        with tempfile.TemporaryDirectory(prefix="agend-") as empty:
            await wire.start(argv, Path(empty), command.environment(self._launch) | QUERY_ENV)
            yield

    async def _has_sandbox(self) -> bool:
        return await self._sandbox.works(lambda: probes.try_sandbox(self._launch.env))

    async def _diagnose(self, failure: Failure) -> Failure:
        """An old CLI exits on the first flag that it does not know."""
        if failure.cause is Cause.CRASHED:
            with contextlib.suppress(BackendError):
                return errors.outdated(await probes.version(self._launch)) or failure
        return failure


async def _refuse(request: Json) -> Json:
    raise NotImplementedError(request["subtype"])


def _structured_outputs(frame: Json) -> list[Json]:
    blocks = frame["message"]["content"] if frame.get("type") == "assistant" else []
    return [block["input"] for block in blocks if block.get("name") == "StructuredOutput"]
