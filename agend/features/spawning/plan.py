"""An agent that is yet to be made, and whether it may be."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from adapters.registry import BACKENDS, DEFAULT_BACKEND
from adapters.session import Json
from agend.config import Config, Reflection, name_problem
from agend.config.document import parse, read_text
from agend.config.live import LiveConfig
from agend.config.models import programs_in
from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.git import repository_root
from agend.home import Home
from agend.messaging.address import Thread
from agend.stored import Model
from memory.guards.guard import Guard

_BRANCH = re.compile(r"\w[\w.+/-]*")  # never an option or a revision; git checks the rest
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


@dataclass(eq=False, repr=False)
class SpawnChecks:
    """Each raises `UserError`."""

    home: Home
    config: LiveConfig
    agents: Agents

    def locate(self, typed: str, base: Path) -> Path:
        """With links resolved, since that is where the agent would really work."""
        try:
            path = (base / Path(typed).expanduser()).resolve()
            is_usable = str(path).isprintable() and (path.is_dir() or not path.exists())
        except (OSError, ValueError, RuntimeError):
            is_usable = False
        if not is_usable:
            raise UserError(self.config.text("cooperation.not_a_directory", path=typed))
        return path

    def worktree_for(self, source: Path, name: str) -> Path:
        prefix = f"{source.name}-"
        beside = source.parent / (prefix + name.removeprefix(prefix))
        return beside if self._is_in_roots(beside) else source / ".worktrees" / name

    def neighbours(self, directory: Path) -> list[str]:
        """The agents whose files it would share: those in this very folder, or on its part of one
        working tree. One that works in a folder of many projects is no neighbour."""
        root, found = repository_root(directory), []
        for agent in self.agents.values():
            theirs = agent.configured.working_directory.resolve()
            overlaps = theirs.is_relative_to(directory) or directory.is_relative_to(theirs)
            if theirs == directory or (overlaps and root and root == repository_root(theirs)):
                found.append(agent.name)
        return found

    def check(self, plan: SpawnPlan) -> None:
        """Done again after an approval, which may come days later."""
        text = self.config.text
        self._check_name(plan.name)
        backends = [*BACKENDS, *programs_in(self.config.current.backend_options)]
        if (backend := plan.settings.get("backend")) and backend not in backends:
            known = ", ".join(backends)
            raise UserError(text("cooperation.unknown_backend", name=backend, known=known))
        for path in filter(None, (plan.source, plan.directory)):
            self._check_directory(Path(path))
        if plan.branch:
            if not _BRANCH.fullmatch(plan.branch):
                raise UserError(text("cooperation.bad_branch", name=plan.branch))
            if not Path(plan.source, ".git").exists():
                raise UserError(text("cooperation.not_a_repository", path=plan.source))
            if Path(plan.directory).exists() and not self._was_kept(plan):
                raise UserError(text("cooperation.path_taken", path=plan.directory))

    def check_reach(self, plan: SpawnPlan, seen: Agents) -> None:
        """A new agent must be no way into the files of one that its asker may not use."""
        hidden = (one for name, one in self.agents.items() if name not in seen)
        theirs = [one.configured.working_directory.resolve() for one in hidden]
        for path in map(Path, filter(None, (plan.source, plan.directory))):
            if any(path.is_relative_to(one) or one.is_relative_to(path) for one in theirs):
                raise UserError(self.config.text("people.other_chats_folder", path=path))

    def _was_kept(self, plan: SpawnPlan) -> bool:
        """Whether it is a worktree that a retired agent of this name has left."""
        directory = Path(plan.directory)
        return not plan.caller and (directory / ".git").is_file() and not self.neighbours(directory)

    def _check_name(self, name: str) -> None:
        if name_problem(name):
            raise UserError(self.config.text("cooperation.bad_name"))
        reviewers = [agent.configured.reflection.reviewer for agent in self.agents.values()]
        in_file = written(self.config.current, "instances")
        taken = (*self.agents, *in_file, *reviewers, Reflection().reviewer)
        # Names become folders, and some file systems ignore case.
        if name.casefold() in map(str.casefold, taken):
            raise UserError(self.config.text("cooperation.name_taken", name=name))

    def _check_directory(self, path: Path) -> None:
        text, home = self.config.text, self.home.root.resolve()
        if self.locate(str(path), path) != path:
            raise UserError(text("cooperation.not_a_directory", path=path))
        if not self._is_in_roots(path):
            roots = ", ".join(map(str, self.config.current.project_roots))
            raise UserError(text("cooperation.outside_roots", path=path, roots=roots))
        if path.is_relative_to(home) and home / "workspaces" not in path.parents:
            raise UserError(text("cooperation.inside_home", path=path))

    def _is_in_roots(self, path: Path) -> bool:
        roots = self.config.current.project_roots
        return not roots or any(path.is_relative_to(root.resolve()) for root in roots)
