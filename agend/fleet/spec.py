"""From an agent's settings to what its CLI is asked for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from adapters.session import Access, SessionSpec
from adapters.tools.classify import Classifier
from agend.fleet.conversation import recall

if TYPE_CHECKING:
    from agend.fleet.agent import Agent


def classifier_for(agent: Agent) -> Classifier:
    settings = agent.settings
    own = (settings.working_directory / settings.wiki_path,) if settings.wiki_path else ()
    return Classifier((agent.fleet.home.wiki, *own))


def secret_paths(agent: Agent) -> tuple[Path, ...]:
    """What would give an agent the bot, or the person's authority over the fleet."""
    home = agent.fleet.home
    database = [home.database.with_name(home.database.name + end) for end in ("", "-wal", "-shm")]
    env_files = dict.fromkeys([home.env_file, agent.fleet.config.path.with_name(".env")])
    # One that is missing needs a guard only where the agent could create it.
    guarded = (path for path in env_files if path.exists() or _can_reach(agent, path))
    return (*guarded, *database, home.run)


def _read_only_paths(agent: Agent) -> tuple[Path, ...]:
    home = agent.fleet.home
    shared = (agent.fleet.config.path, home.skills, home.wiki, home.uploads / agent.name)
    # The rest of the home says who may talk, and what other agents are told.
    return (*shared, home.root) if _can_reach(agent, home.root) else shared


def _can_reach(agent: Agent, path: Path) -> bool:
    return path.resolve().is_relative_to(agent.settings.working_directory.resolve())


def spec_for(agent: Agent) -> SessionSpec:
    fleet, settings = agent.fleet, agent.settings
    home, tables = fleet.home, fleet.tables
    parts = (instruct(agent) for instruct in tables.instructions)
    return SessionSpec(
        directory=settings.working_directory,
        resume=agent.conversation.session_id,
        model=settings.model,
        effort=settings.effort,
        instructions="\n\n".join(filter(None, parts)),
        access=Access(
            settings.permissions,
            secret=secret_paths(agent),
            read_only=_read_only_paths(agent),
            writable=(home.drafts(agent.name),),
            cache=home.cache(agent.name),
            network=settings.allow_network,
        ),
        tools=tuple(tool for toolbox in tables.tools for tool in toolbox(agent)),
        options=fleet.backends.options(settings),
        classifier=classifier_for(agent),
        recall=lambda: recall(agent),
        start_timeout=settings.startup_timeout_ms / 1000,
    )


def fingerprint(spec: SessionSpec) -> object:
    """Equal for two specs that one running CLI can serve."""
    return replace(spec, resume=None, tools=(), recall=str), [tool.name for tool in spec.tools]
