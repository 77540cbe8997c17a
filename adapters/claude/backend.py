"""Claude Code as a backend."""

import asyncio
import contextlib
import json
import shutil
import sys
import tempfile
import uuid
from pathlib import Path

from adapters.claude import command, errors, prompts, usage
from adapters.claude.session import ClaudeSession
from adapters.claude.stream import ClaudeStream
from adapters.claude.wire import ControlError, Wire
from adapters.events import Cause, Failure
from adapters.session import (
    BackendError,
    Json,
    Launch,
    Probe,
    Query,
    QueryReply,
    Session,
    SessionSpec,
)
from adapters.tools.classify import Classifier

PROBE_SECONDS = 20
SANDBOX_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat"}  # on Linux, by program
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

    def missing_for_sandbox(self) -> tuple[str, ...]:
        if sys.platform != "linux":
            return ()
        path = self._launch.env.get("PATH")
        return tuple(p for name, p in SANDBOX_PACKAGES.items() if not shutil.which(name, path=path))

    async def probe(self) -> Probe:
        try:
            version = (await self._output("--version")).partition(" ")[0]
            status = await self._output("auth", "status")
        except BackendError as error:
            return Probe(failure=error.failure)
        if not version[:1].isdigit():
            return Probe(failure=errors.not_installed("the command did not give a version"))
        with contextlib.suppress(ValueError, KeyError, TypeError):  # unknown is not logged out
            if not json.loads(status)["loggedIn"]:
                return Probe(version, Failure(Cause.NOT_LOGGED_IN, fix=errors.LOGIN))
        return Probe(version)

    async def open(self, spec: SessionSpec) -> Session:
        session = ClaudeSession(self._launch, spec)
        await session.start()
        self._sessions = {session, *(other for other in self._sessions if other.is_alive)}
        return session

    async def ask(self, query: Query) -> QueryReply:
        stream = ClaudeStream(Classifier(), resumed=False)
        results: list[Json] = []

        def on_frame(frame: Json) -> None:
            list(stream.read(frame, in_turn=True))  # it notes the cause of a failure
            if frame.get("type") == "result":
                results.append(frame)
                wire.kill()  # nothing is saved, so there is nothing to wait for

        async def refuse(request: Json) -> Json:
            raise NotImplementedError(request["subtype"])

        wire = Wire(str(uuid.uuid4()), on_frame, refuse)
        argv = command.program(self._launch) + command.query_flags(query)
        with tempfile.TemporaryDirectory(prefix="agend-") as empty:
            await wire.start(argv, Path(empty), command.environment(self._launch) | QUERY_ENV)
            try:
                await wire.request("initialize", systemPrompt=[query.instructions])
                wire.write(prompts.verbatim_message(query.text))
                await wire.ended.wait()
            except ControlError as error:
                raise BackendError(Failure(Cause.CRASHED, str(error))) from error
            finally:
                wire.kill()
                await wire.close()
        if not results:
            raise BackendError(Failure(Cause.CRASHED, wire.last_words))
        if failure := stream.failure(results[0]):
            raise BackendError(failure)
        return _reply(results[0])

    def attach_command(self, spec: SessionSpec) -> list[str]:
        resume = [f"--resume={spec.resume}"] if spec.resume else []
        return [*command.program(self._launch), *resume, *command.model_flags(spec)]

    async def close(self) -> None:
        sessions, self._sessions = self._sessions, set()
        await asyncio.gather(*(session.close() for session in sessions))

    async def _output(self, *arguments: str) -> str:
        try:
            process = await asyncio.create_subprocess_exec(
                *command.program(self._launch),
                *arguments,
                env=command.environment(self._launch),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,
            )
        except OSError as error:
            raise BackendError(errors.not_installed(str(error))) from error
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                output, _ = await process.communicate()
        except TimeoutError:
            detail = f"`claude {' '.join(arguments)}` did not end within {PROBE_SECONDS} s"
            raise BackendError(Failure(Cause.CRASHED, detail)) from None
        finally:
            if process.returncode is None:
                process.kill()
        return output.decode(errors="replace").strip()


def _reply(result: Json) -> QueryReply:
    structured = result.get("structured_output")
    text = (
        result.get("result") if structured is None else json.dumps(structured, ensure_ascii=False)
    )
    return QueryReply(text or "", usage.spent(result, 0.0))
