"""Whether an agent may be made."""

import re
from dataclasses import dataclass
from pathlib import Path

from adapters.registry import BACKENDS
from agend.config import Reflection, name_problem
from agend.config.live import LiveConfig
from agend.config.models import programs_in
from agend.errors import UserError
from agend.features.spawning.plan import SpawnPlan, written
from agend.fleet.agents import Agents
from agend.git import repository_root
from agend.home import Home

_BRANCH = re.compile(r"\w[\w.+/-]*")  # never an option or a revision; git checks the rest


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
