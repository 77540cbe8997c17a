"""Kiro, through `kiro-cli acp`, or any other ACP agent that stands in for it."""

from collections.abc import Mapping
from pathlib import Path

from adapters.acp.backend import AcpBackend
from adapters.acp.errors import cause_in
from adapters.acp.session import AcpSession
from adapters.acp.shapes import text_at
from adapters.events import Cause, Failure
from adapters.kiro.files import SessionFiles
from adapters.kiro.history import KiroHistory
from adapters.kiro.session import KiroSession
from adapters.opencode import backend as opencode
from adapters.opencode.session import OpencodeSession
from adapters.session import BackendError, Json, Launch, Probe, SessionSpec

ENGINES = ("v2", "v3")
OLDEST_VERSION = "1.25.0"  # the first with `acp`
_PROGRAMS = ("kiro-cli", "kiro-cli-chat", "kiro")


class StandInSession(OpencodeSession):
    """OpenCode in Kiro's place. A transcript is still looked for where Kiro would keep it."""

    @property
    def transcript(self) -> Path | None:
        return SessionFiles(self._process.env, self.id).transcript(v3=False)


class KiroBackend(AcpBackend):
    program = "kiro-cli"
    install = "curl -fsSL https://cli.kiro.dev/install | bash"
    login = KiroSession.login

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.oldest_version = OLDEST_VERSION if self._is_kiro else ""
        self.history = KiroHistory(launch.env)

    async def probe(self) -> Probe:
        probe = await super().probe()
        if probe.failure or not self._is_kiro or self._env.get("KIRO_API_KEY"):
            return probe
        try:
            status, output = await self._run("whoami")
        except BackendError as error:
            return Probe(probe.version, error.failure)
        if status and cause_in(output) is Cause.NOT_LOGGED_IN:
            return Probe(probe.version, Failure(Cause.NOT_LOGGED_IN, output, self.login))
        return probe

    def attach_command(self, spec: SessionSpec) -> list[str]:
        if (spec.resume or "").startswith("ses_") or self._runs("opencode"):  # OpenCode's ids
            return [*self._base_command, *opencode.attach_arguments(spec)]
        resume = ["--resume-id", spec.resume] if spec.resume else []
        return [*self._base_command, "chat", "--agent-engine", _engine(spec), *resume]

    @property
    def _is_kiro(self) -> bool:
        return self._runs(*_PROGRAMS)

    def _runs(self, *programs: str) -> bool:
        return any(Path(word).name in programs for word in self._base_command)

    def _command_lines(self, spec: SessionSpec) -> list[tuple[str, ...]]:
        engine = _engine(spec)
        if "acp" in self._command or not self._is_kiro:
            return super()._command_lines(spec)
        plain = (*self._command, "acp")
        if engine == "v3":  # it refuses to start with any of v2's flags
            return [(*plain, "--agent-engine", engine, "--auth-method", "cli")]
        effort = ("--effort", spec.effort) if spec.effort else ()
        return [(*plain, "--agent-engine", engine, *effort), plain]  # older versions lack them

    def _session_type(self, greeting: Json) -> type[AcpSession]:
        stand_in = text_at(greeting, "agentInfo", "name") == "OpenCode"
        return StandInSession if stand_in else KiroSession

    def _environment(self, spec: SessionSpec, *, tools: bool) -> Mapping[str, str]:
        # Any command may turn out to run OpenCode, which never asks unless it is told to.
        return opencode.environment(self._env, spec, tools=tools)


def _engine(spec: SessionSpec) -> str:
    engine = spec.options.get("engine", ENGINES[0])
    if engine not in ENGINES:
        detail = f"Kiro has no engine {engine!r}; choose {' or '.join(ENGINES)}"
        raise BackendError(Failure(Cause.OTHER, detail))
    return engine
