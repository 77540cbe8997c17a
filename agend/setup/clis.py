"""Which coding CLIs are installed and logged in."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from adapters.events import Cause, Failure
from adapters.registry import load_backend
from adapters.sandbox import UBUNTU_FIX, SandboxProblem
from adapters.session import BackendError, Permissions, Probe
from agend.config import Config, Instance
from agend.fleet.accounts import Account, reviewing
from agend.home import Home
from agend.setup.findings import Finding, failed, ok, warning

PROBE_TIMEOUT_SECONDS = 60

_NOT_FOUND = "Install it, or correct its `command` in fleet.yaml."
_CAUSES = {Cause.NOT_INSTALLED: "is not installed", Cause.NOT_LOGGED_IN: "is not logged in"}


@dataclass(frozen=True, slots=True)
class Cli:
    backend: str
    command: tuple[str, ...] = ()
    profile: str = ""

    @classmethod
    def of(cls, settings: Instance) -> Self:
        options = settings.options_for(settings.backend)
        return cls(settings.backend, options.command, options.credential_profile)

    @property
    def account(self) -> Account:
        return Account(self.backend, self.profile)


@dataclass(frozen=True, slots=True)
class CliStatus:
    cli: Cli
    probe: Probe
    sandbox_problems: Mapping[Permissions, SandboxProblem | None]

    @property
    def is_installed(self) -> bool:
        return not self.probe.failure or self.probe.failure.cause is not Cause.NOT_INSTALLED

    def finding(self) -> Finding:
        title, failure = self.cli.account.title, self.probe.failure
        name = f"{self.cli.backend} {self.probe.version}".strip()
        if not failure:
            return ok(title, f"{name} is ready.")
        problem = _CAUSES.get(failure.cause, f"does not work ({failure.detail})")
        if failure.needed:
            name = self.cli.backend
            problem = f"is too old: {failure.detail}, and {failure.needed} or later is needed"
        fix = "Run it in a terminal to see why." if self.is_installed else _NOT_FOUND
        if failure.fix:
            fix = f"Run: {failure.fix}"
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
        return [warning(self.cli.account.title, detail, fix)]


def clis_in_use(config: Config) -> list[Cli]:
    """With each reviewer as it runs for each of its agents."""
    used = [*config.instances.values()]
    for reviewer in config.reviewers.values():
        served = [
            one for one in config.instances.values() if one.reflection.reviewer == reviewer.name
        ]
        used += [reviewing(reviewer, agent) for agent in served] or [reviewer]
    return list(dict.fromkeys(map(Cli.of, used)))


def cli_environment(variables: Mapping[str, str], secret_names: Iterable[str]) -> dict[str, str]:
    hidden = set(secret_names)
    return {
        name: value for name, value in {**os.environ, **variables}.items() if name not in hidden
    }


def probe_all(
    clis: Iterable[Cli], env: Mapping[str, str], home: Home | None = None
) -> list[CliStatus]:
    at = home or Home.from_environment()

    async def together() -> list[CliStatus]:
        return await asyncio.gather(*(_probe(cli, env, at) for cli in clis))

    return asyncio.run(together())


async def _probe(cli: Cli, env: Mapping[str, str], home: Home) -> CliStatus:
    try:
        backend = load_backend(cli.backend, cli.account.launch(home, env, cli.command))
        cli.account.prepare(home)
    except BackendError as error:
        return CliStatus(cli, Probe(failure=error.failure), {})
    try:
        async with asyncio.timeout(PROBE_TIMEOUT_SECONDS):
            probe = await backend.probe()
    except TimeoutError:
        probe = Probe(failure=Failure(Cause.OTHER, f"no answer in {PROBE_TIMEOUT_SECONDS} s"))
    finally:
        await backend.close()
    probe = replace(probe, failure=probe.failure and cli.account.with_remedy(probe.failure))
    return CliStatus(cli, probe, {level: backend.sandbox_problem(level) for level in Permissions})
