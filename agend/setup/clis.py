"""Which coding CLIs are installed and logged in."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from adapters.events import Cause, Failure
from adapters.registry import BACKENDS, load_backend
from adapters.sandbox import UBUNTU_FIX, SandboxProblem
from adapters.session import Launch, Permissions, Probe
from agend.setup.findings import Finding, failed, ok, warning

PROBE_TIMEOUT_SECONDS = 60

_CAUSES = {Cause.NOT_INSTALLED: "is not installed", Cause.NOT_LOGGED_IN: "is not logged in"}


@dataclass(frozen=True, slots=True)
class Cli:
    backend: str
    command: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CliStatus:
    cli: Cli
    probe: Probe
    sandbox_problems: Mapping[Permissions, SandboxProblem | None]

    @property
    def is_installed(self) -> bool:
        return not self.probe.failure or self.probe.failure.cause is not Cause.NOT_INSTALLED

    def finding(self) -> Finding:
        title, failure = BACKENDS[self.cli.backend].title, self.probe.failure
        name = f"{self.cli.backend} {self.probe.version}".strip()
        if not failure:
            return ok(title, f"{name} is ready.")
        problem = _CAUSES.get(failure.cause, f"does not work ({failure.detail})")
        if failure.needed:
            name = self.cli.backend
            problem = f"is too old: {failure.detail}, and {failure.needed} or later is needed"
        fix = f"Run: {failure.fix}" if failure.fix else "Run it in a terminal to see why."
        return failed(title, f"{name} {problem}.", fix)

    def sandbox_findings(self, levels: Iterable[Permissions]) -> list[Finding]:
        problem = next(filter(None, map(self.sandbox_problems.get, levels)), None)
        if not problem or not self.is_installed:
            return []
        detail = (
            "Its sandbox cannot run, so commands will ask for approval and then run without it."
        )
        if problem.missing:
            fix = f"Install {' and '.join(problem.missing)} with your package manager."
        else:
            detail += f" It said: {problem.detail}"
            fix = f"Let bwrap make user namespaces. On Ubuntu 24.04, run: {UBUNTU_FIX}"
        return [warning(BACKENDS[self.cli.backend].title, detail, fix)]


def cli_environment(variables: Mapping[str, str], secret_names: Iterable[str]) -> dict[str, str]:
    hidden = set(secret_names)
    return {
        name: value for name, value in {**os.environ, **variables}.items() if name not in hidden
    }


def probe_all(clis: Iterable[Cli], env: Mapping[str, str]) -> list[CliStatus]:
    async def together() -> list[CliStatus]:
        return await asyncio.gather(*(_probe(cli, env) for cli in clis))

    return asyncio.run(together())


async def _probe(cli: Cli, env: Mapping[str, str]) -> CliStatus:
    backend = load_backend(cli.backend, Launch(env, cli.command))
    try:
        async with asyncio.timeout(PROBE_TIMEOUT_SECONDS):
            probe = await backend.probe()
    except TimeoutError:
        probe = Probe(failure=Failure(Cause.OTHER, f"no answer in {PROBE_TIMEOUT_SECONDS} s"))
    finally:
        await backend.close()
    return CliStatus(cli, probe, {level: backend.sandbox_problem(level) for level in Permissions})
