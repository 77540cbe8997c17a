"""Reads fleet.yaml into a `Config`. Creates nothing and starts nothing."""

from pathlib import Path

from agend.config.channels import read_channels
from agend.config.checks import mapping_at, suggestion, validated, warn_of_unused_keys
from agend.config.document import Document, parse, read_text
from agend.config.instances import Roster, absolute, merged
from agend.config.layout import DefaultsEntry, FleetFile
from agend.config.models import (
    BOT_TOKEN_ENV,
    OPENAI_API_ROOT,
    OPENAI_STT_MODEL,
    Config,
    Defaults,
    Team,
)
from agend.errors import UserError
from agend.home import Home

USUAL_TOKEN_NAMES = frozenset({BOT_TOKEN_ENV, "AGEND_DISCORD_TOKEN"})
RETIRING_STT_MODELS = ("whisper-1", "gpt-4o-transcribe", "gpt-4o-mini-transcribe")

# Checked piece by piece, since a piece that is skipped need not make sense here.
_SECTIONS = ("channel", "channels", "defaults", "instances")


def load(path: Path, home: Home) -> Config:
    """Raises `ConfigError`. A missing or empty file is an empty fleet."""
    path = path.absolute()
    document = parse(path, read_text(path))
    data = document.data
    rest = {key: value for key, value in data.items() if key not in _SECTIONS}
    top = validated(FleetFile, rest, document, ())
    warn_of_unused_keys(FleetFile, data, document, ())

    defaults = mapping_at(document, ("defaults",), data.get("defaults"))
    fleet_wide = validated(DefaultsEntry, defaults, document, ("defaults",))
    warn_of_unused_keys(DefaultsEntry, defaults, document, ("defaults",))
    if data.get("reflection"):
        defaults = merged({"reflection": data["reflection"]}, defaults)
    defaults = {key: value for key, value in defaults.items() if key != "guards"}

    channels = read_channels(document, home)
    roster = Roster(document, home, channels, defaults, fleet_wide.guards)
    roster.resolve()
    teams = {name: _team(document, name, team, roster) for name, team in top.teams.items()}
    if top.stt.base_url.startswith(OPENAI_API_ROOT) and top.stt.model in RETIRING_STT_MODELS:
        problem = f"is being retired by OpenAI, on 26 February 2027. Use `{OPENAI_STT_MODEL}`."
        document.warn(("stt", "model"), problem)
    keys = {top.stt.api_key_env, *(one.api_key_env for one in roster.endpoints.values())}
    return Config(
        path=path,
        warnings=tuple(text for _, text in sorted(set(document.warnings))),
        changed_defaults=roster.changed_defaults(),
        channels=channels.served,
        instances=roster.agents,
        reviewers=roster.reviewers,
        unusable=roster.unusable,
        backend_options=fleet_wide.backend_options,
        endpoints=roster.endpoints,
        defaults=Defaults.model_validate(dict(fleet_wide)),
        guards=fleet_wide.guards,
        project_roots=tuple(absolute(root, path.parent) for root in top.project_roots),
        teams=teams,
        stt=top.stt,
        web=top.web,
        secret_names=USUAL_TOKEN_NAMES | channels.token_names | set(filter(None, keys)),
    )


def refuse_skipping(running: Config, new: Config) -> None:
    """Raises `UserError`, as a slip in `backend` must not take away an agent that is running."""
    for name, problem in new.unusable.items():
        if name in running.instances | running.reviewers and name not in running.unusable:
            raise UserError(problem)


def _team(document: Document, name: str, team: Team, roster: Roster) -> Team:
    """The team with only those members that run."""
    warn_of_unused_keys(Team, document.data["teams"][name], document, ("teams", name))
    for index, member in enumerate(team.members):
        if member not in roster.written and member not in roster.agents:
            problem = f"names no instance, and is ignored.{suggestion(member, roster.agents)}"
            document.warn(("teams", name, "members", index), problem)
    members = tuple(member for member in team.members if member in roster.agents)
    return team.model_copy(update={"members": members})
