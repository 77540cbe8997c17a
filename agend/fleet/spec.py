"""From an agent's settings to what its CLI is asked for."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from functools import partial
from pathlib import Path

from adapters.session import Access, LentSkills, Permissions, SessionSpec, ToolCall
from adapters.tools.classify import Classifier
from agend.config import Instance
from agend.fleet.accounts import Account, login_paths
from agend.fleet.agent import Agent
from agend.fleet.backends import options_of
from agend.fleet.briefing import Briefing
from agend.fleet.tools import Toolbox
from agend.home import Home

AgentGate = Callable[[Agent, ToolCall], Awaitable[str | None]]

# Where browsers keep their cookies, one of which lets its holder into the web console.
BROWSER_PROFILES = (
    *(f".config/{name}" for name in ("google-chrome", "chromium", "microsoft-edge", "mozilla")),
    *(".config/BraveSoftware", ".mozilla", "snap/firefox", "snap/chromium"),
    *(f".var/app/{name}" for name in ("org.mozilla.firefox", "com.google.Chrome")),
    *("Library/Cookies", "Library/Containers/com.apple.Safari"),
    *(
        f"Library/Application Support/{name}"
        for name in ("Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware", "Firefox")
    ),
)


class GateStage(IntEnum):
    """A call passes these in order, and the first to refuse it has the last word."""

    PLAN = auto()
    GUARDS = auto()
    SNAPSHOT = auto()  # last, as a guard may wait for hours


@dataclass(eq=False, repr=False)
class Specs:
    home: Home
    user_home: Path
    config_path: Path
    briefing: Briefing
    toolbox: Toolbox
    skills: Callable[[Agent], LentSkills]
    streams_text: Callable[[Agent], bool]
    gates: dict[GateStage, AgentGate] = field(default_factory=dict)
    is_guarded: Callable[[Agent], bool] = lambda _: False  # set by the feature that enforces guards

    def of(self, agent: Agent) -> SessionSpec:
        home, settings = self.home, agent.settings
        return SessionSpec(
            directory=settings.working_directory,
            resume=agent.conversation.session_id,
            model=settings.model,
            effort=settings.effort,
            instructions=self.briefing.instructions(agent),
            access=Access(
                settings.permissions,
                secret=self.secret_paths(agent),
                read_only=self._read_only_paths(agent),
                writable=(home.drafts(agent.name),),
                # Not among the read-only paths, which CLIs list in every model request.
                lent_skills=(home.lent_skills(agent.name),),
                cache=home.cache(agent.name),
                network=settings.allow_network,
            ),
            tools=self.toolbox.offered_to(agent),
            skills=self.skills(agent),
            options=options_of(settings),
            classifier=self.classifier(agent),
            recall=partial(self.briefing.recall, agent),
            start_timeout=settings.startup_timeout_ms / 1000,
            grants=agent.grants,
            gate=partial(self._refusal, agent),
            guarded=self.is_guarded(agent),
            streams_text=self.streams_text(agent),
        )

    def needs_gate(self, agent: Agent) -> bool:
        """Whether a CLI whose calls would go past the gate must be stopped."""
        return self.is_guarded(agent) or (agent.planning and agent.turn is not None)

    def classifier(self, agent: Agent) -> Classifier:
        settings = agent.configured
        own = (settings.working_directory / settings.wiki_path,) if settings.wiki_path else ()
        return Classifier((self.home.wiki, *own))

    def secret_paths(self, agent: Agent) -> tuple[Path, ...]:
        """What would give an agent the bot, the person's authority or logins, or others' files."""
        database = self.home.database
        files = [database.with_name(database.name + end) for end in ("", "-wal", "-shm")]
        env_files = dict.fromkeys([self.home.env_file, self.config_path.with_name(".env")])
        # One that is missing needs a guard only where the agent could create it.
        logins = login_paths(self.home, Account.of(agent.settings))
        browsers = [self.user_home / name for name in BROWSER_PROFILES]
        present = filter(os.path.exists, logins + browsers)
        guarded = (path for path in env_files if path.exists() or _can_reach(agent, path))
        return (*guarded, *present, *files, self.home.run, self.home.snapshots)

    async def _refusal(self, agent: Agent, call: ToolCall) -> str | None:
        for _, gate in sorted(self.gates.items()):
            if (reason := await gate(agent, call)) is not None:
                return reason
        return None

    def _read_only_paths(self, agent: Agent) -> tuple[Path, ...]:
        home = self.home
        shared = (self.config_path, home.skills, home.wiki, home.uploads / agent.name)
        # The rest of the home says who may talk, and what other agents are told.
        return (*shared, home.root) if _can_reach(agent, home.root) else shared


def fingerprint(spec: SessionSpec) -> object:
    """Equal for two specs that one running CLI can serve."""
    tools = [tool.name for tool in spec.tools]
    return replace(spec, resume=None, tools=(), recall=str, gate=None), tools


def least(*levels: Permissions) -> Permissions:
    return min(levels, key=list(Permissions).index)


def tightened(access: Access, settings: Instance) -> Access:
    """No more than either allows."""
    network = access.network and settings.allow_network
    return replace(access, level=least(access.level, settings.permissions), network=network)


def waiting_settings(agent: Agent) -> list[str]:
    """The keys whose new values wait for the end of the agent's turn or background work."""
    cli, settings = agent.cli, agent.settings
    if cli is None or not (agent.turn or agent.has_background_work):
        return []
    in_force = {
        "backend": agent.conversation.backend or settings.backend,
        "working_directory": cli.spec.directory,
        "model": cli.spec.model,
        "effort": cli.spec.effort,
        "permissions": cli.access.level,
        "allow_network": cli.access.network,
    }
    waiting = [key for key, value in in_force.items() if getattr(settings, key) != value]
    if cli.profile != Account.of(settings, cli.backend_name).profile:
        waiting.append("credential_profile")
    return waiting


def _can_reach(agent: Agent, path: Path) -> bool:
    return path.resolve().is_relative_to(agent.configured.working_directory.resolve())
