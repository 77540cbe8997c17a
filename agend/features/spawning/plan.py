"""An agent that is yet to be made."""

from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from adapters.registry import DEFAULT_BACKEND
from adapters.session import Json
from agend.config import Config
from agend.config.document import parse, read_text
from agend.messaging.address import Thread
from agend.stored import Model
from memory.guards.guard import Guard

_FIRST_PLACES = (("channel",), ("channels", 0))


class SpawnPlan(Model):
    model_config = ConfigDict(populate_by_name=True)

    name: str
    directory: str
    thread: Annotated[Thread, Field(alias="place")]  # where it was asked for
    settings: dict[str, str | list[str]]  # further keys for fleet.yaml
    caller: str = ""  # the agent that asked; empty for the person
    person: str = ""  # on whose turn it did
    source: str = ""  # with `branch`, the repository of which `directory` will be a worktree
    branch: str = ""
    subdirectory: str = ""  # of that worktree, if the agent does not work at its top
    guards: tuple[Guard, ...] = ()  # the caller's own, so that a new agent is no way round them
    profiles: dict[str, str] = Field(default_factory=dict)  # the caller's, by backend

    @property
    def working_directory(self) -> str:
        return str(Path(self.directory, self.subdirectory))

    def entry(self, config: Config, channel_id: str) -> Json:
        """Its block in fleet.yaml."""
        entry: Json = {"working_directory": self.working_directory, **self.settings}
        channel = config.channels.get(channel_id)
        if channel and (len(config.channels) > 1 or channel.key not in _FIRST_PLACES):
            entry["channel_id"] = channel.id
        if self.source:
            entry["worktree_source"] = self.source
        if self.guards:
            entry["guards"] = [guard.model_dump(exclude_defaults=True) for guard in self.guards]
        if self.profiles:
            options = {name: {"credential_profile": one} for name, one in self.profiles.items()}
            entry["backend_options"] = options
        defaults = written(config, "defaults")
        usual = defaults.get("backend") or DEFAULT_BACKEND
        if entry.get("backend", usual) != usual:  # it must not inherit another backend's models
            entry |= {key: entry.get(key) for key in ("model", "model_failover") if key in defaults}
        return entry


def written(config: Config, section: str) -> Json:
    """As the file has it now, skipped instances included."""
    found = parse(config.path, read_text(config.path)).data.get(section)
    return found if isinstance(found, dict) else {}
