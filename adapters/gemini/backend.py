"""Gemini CLI, through `gemini --acp`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from adapters.acp import settings
from adapters.acp.session import AcpSession
from adapters.environment import user_home
from adapters.generic.backend import GenericBackend
from adapters.generic.session import GenericSession
from adapters.registry import ACP_ARGUMENTS, BACKENDS
from adapters.session import Json, Permissions, SessionSpec

_HERE = Path(__file__).parent


class GeminiSession(GenericSession):
    login = BACKENDS["gemini-cli"].login

    async def configure(self, opened: Json) -> None:
        """The model is on the command line, because it takes many more than it lists."""
        unchosen = replace(self._spec, model=None)
        self.catalog = await settings.apply(self._process, self.id, opened, unchosen)


class GeminiBackend(GenericBackend):
    program = "gemini"
    install = "npm install -g @google/gemini-cli"
    login = GeminiSession.login
    may_list = False

    def attach_command(self, spec: SessionSpec) -> list[str]:
        resume = ["--resume", spec.resume] if spec.resume else []
        return [*self._base_command, *resume, *_model(spec)]

    @property
    def _base_command(self) -> tuple[str, ...]:
        return tuple(word for word in self._command if word not in ACP_ARGUMENTS)

    def _session_type(self, greeting: Json) -> type[AcpSession]:
        return GeminiSession

    def _command_lines(self, spec: SessionSpec) -> list[tuple[str, ...]]:
        policies = [f"--admin-policy={_HERE / name}" for name in _policies(spec)]
        return [(*self._base_command, "--acp", *_model(spec), *policies)]

    def _environment(self, spec: SessionSpec, *, tools: bool) -> Mapping[str, str]:
        # In a folder that it does not trust it connects no MCP server, AgEnD's included.
        defaults = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
        # With only a key it opens a session, but refuses to load one until a login is chosen.
        if self._env.get("GEMINI_API_KEY") and not _has_chosen_a_login(self._env):
            defaults["GEMINI_CLI_AUTH_OVERRIDE"] = "gemini-api-key"
        return {**defaults, **self._env}


def _has_chosen_a_login(env: Mapping[str, str]) -> bool:
    if env.get("GOOGLE_GEMINI_BASE_URL"):
        return True
    home = env.get("GEMINI_CLI_HOME") or user_home(env)
    try:  # not parsed, as it may hold comments
        return b'"selectedType"' in Path(home, ".gemini", "settings.json").read_bytes()
    except OSError:
        return False


def _model(spec: SessionSpec) -> list[str]:
    return [f"--model={spec.model}"] if spec.model else []


def _policies(spec: SessionSpec) -> list[str]:
    if not (spec.gate or spec.tools):  # a review, a summary or a probe
        return ["no-tools.toml"]
    # It reads nothing outside its directory, and otherwise asks about no reading.
    directory, access = spec.directory.resolve(), spec.access
    holds_secrets = any(path.resolve().is_relative_to(directory) for path in access.secret)
    asks_to_read = holds_secrets and access.level is not Permissions.FULL
    return ["ask.toml", "ask-to-read.toml"] if asks_to_read else ["ask.toml"]
