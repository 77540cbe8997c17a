"""OpenCode, through `opencode acp`."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from adapters.acp.backend import AcpBackend
from adapters.acp.process import EXIT_SECONDS, AgentProcess
from adapters.acp.session import AcpSession
from adapters.acp.shapes import object_at
from adapters.events import Cause, Failure
from adapters.opencode import skills
from adapters.opencode.history import OpencodeHistory
from adapters.opencode.plugin import PluginServer
from adapters.opencode.server import OpencodeServer
from adapters.opencode.session import OpencodeSession
from adapters.session import BackendError, Json, Permissions, Probe, SessionSpec
from adapters.transport.mcp import SERVER

# Named one by one, because a rule for a tool in the person's configuration outranks "*".
_GUARDED = ("*", "read", "edit", "bash", "glob", "grep", "webfetch", "websearch")
# Each tool asks for itself, so `external_directory` would only ask a second time.
_HARMLESS = ("external_directory", "doom_loop", "todowrite", "skill", "task", "question")

START_ATTEMPTS = 4
_LOST_RACE = re.compile(r"Failed query|Failed to run the query|database is locked")


class OpencodeBackend(AcpBackend):
    program = "opencode"
    install = "npm install -g opencode-ai"
    login = OpencodeSession.login

    @property
    def skill_folders(self) -> frozenset[str]:
        return skills.found_folders(self._env)

    @property
    def history(self) -> OpencodeHistory:
        return OpencodeHistory(self._env, self._serving)

    async def probe(self) -> Probe:
        """With no login it turns to free models, or to keys in the person's configuration."""
        probe, profile = await super().probe(), self._launch.profile
        if probe.failure or not profile or _has_login(profile):
            return probe
        return Probe(probe.version, Failure(Cause.NOT_LOGGED_IN, fix=self.login))

    def attach_command(self, spec: SessionSpec) -> list[str]:
        return [*self._base_command, *attach_arguments(spec)]

    def _session_type(self, greeting: Json) -> type[AcpSession]:
        return OpencodeSession

    def _environment(self, spec: SessionSpec, *, tools: bool) -> Mapping[str, str]:
        return environment(self._env, spec, tools=tools)

    async def _open(self, spec: SessionSpec, env: Mapping[str, str]) -> AcpSession:
        if not spec.gate:
            return await super()._open(spec, env)
        plugin = PluginServer()
        try:
            session = await super()._open(spec, await plugin.start(env))
        except BaseException:
            await plugin.close()
            raise
        assert isinstance(session, OpencodeSession)
        session.adopt(plugin)
        return session

    @asynccontextmanager
    async def _serving(self, directory: Path) -> AsyncIterator[OpencodeServer]:
        """A process with no session, for its HTTP server alone."""
        spec = SessionSpec(directory)
        deadline = asyncio.get_running_loop().time() + spec.start_timeout
        process, _ = await self._connect(spec, self._environment(spec, tools=False), deadline)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(process.stop, EXIT_SECONDS)
            try:
                if not (port := await asyncio.to_thread(process.listening_port)):
                    raise ConnectionError("OpenCode's server was not found")
                server = OpencodeServer(port, process.env, directory)
                stack.push_async_callback(server.close)
                async with asyncio.timeout_at(deadline):
                    yield server
            except (ConnectionError, TimeoutError) as error:
                raise BackendError(Failure(Cause.OTHER, str(error))) from error

    async def _connect(
        self, spec: SessionSpec, env: Mapping[str, str], deadline: float
    ) -> tuple[AgentProcess, Json]:
        """Of several that find its database new or out of date, all but one crash migrating it."""
        for _ in range(START_ATTEMPTS - 1):
            try:
                return await super()._connect(spec, env, deadline)
            except BackendError as error:
                if not _LOST_RACE.search(error.failure.detail):
                    raise
        return await super()._connect(spec, env, deadline)


def _has_login(profile: Path) -> bool:
    try:
        return bool(json.loads((profile / "opencode" / "auth.json").read_bytes()))
    except (OSError, ValueError):
        return False


def attach_arguments(spec: SessionSpec) -> list[str]:
    return ["--session", spec.resume] if spec.resume else []


def environment(env: Mapping[str, str], spec: SessionSpec, *, tools: bool) -> dict[str, str]:
    """Variables that make OpenCode ask, and leave the person's configuration files alone."""
    variables = {
        **env,
        "OPENCODE_PERMISSION": json.dumps(_permissions(spec.access.level, tools)),
        "OPENCODE_CONFIG_CONTENT": _carry_on_after_denial(env.get("OPENCODE_CONFIG_CONTENT")),
        "OPENCODE_ENABLE_QUESTION_TOOL": "1",
        # `opencode acp` also listens on loopback, where any account could otherwise drive it.
        "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(32),
    }
    return skills.lend(variables, spec.skills) if spec.skills else variables


def _permissions(level: Permissions, tools: bool) -> dict[str, str]:
    if not tools:
        return dict.fromkeys((*_GUARDED, *_HARMLESS), "deny")
    rules = dict.fromkeys(_GUARDED, "allow" if level is Permissions.FULL else "ask")
    return rules | dict.fromkeys((*_HARMLESS, f"{SERVER}_*"), "allow")


def _carry_on_after_denial(content: str | None) -> str:
    """By default a denial ends the turn, with no word from the model."""
    try:
        config = object_at(json.loads(content or "{}"))
    except ValueError:  # it may hold comments, which OpenCode reads
        return content or ""
    experimental = {"continue_loop_on_deny": True, **object_at(config, "experimental")}
    return json.dumps(config | {"experimental": experimental}, ensure_ascii=False)
