"""Where everything lives. The names avoid those that the earlier AgEnD uses in the same folder."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from agend.errors import UserError


@dataclass(frozen=True, slots=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Self:
        path = os.environ.get("AGEND_HOME") or "~/.agend"
        try:
            return cls(Path(path).expanduser().resolve())
        except RuntimeError as error:  # an unknown `~user`, or a loop of links
            raise UserError(f"{path}: {error} Set AGEND_HOME to a full path.") from None

    def create(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self.root.chmod(0o700)
        for folder in (self.run, self.snapshots):  # a sandbox can only hide what exists
            folder.mkdir(mode=0o700, exist_ok=True)

    @property
    def config(self) -> Path:
        return self.root / "fleet.yaml"

    @property
    def last_config(self) -> Path:
        """The file that this home last ran on, which `--config` may have put elsewhere."""
        link = self.run / "config"
        return link.resolve() if link.exists() else self.config

    def remember_config(self, path: Path) -> None:
        link = self.run / "config"
        if not link.exists() or link.resolve() != path.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(path.resolve())

    @property
    def env_file(self) -> Path:
        return self.root / ".env"

    @property
    def database(self) -> Path:
        return self.root / "state.db"

    @property
    def cadence(self) -> Path:
        return self.root / "cadence.json"

    @property
    def skills(self) -> Path:
        return self.root / "skills"

    @property
    def wiki(self) -> Path:
        return self.root / "wiki"

    @property
    def run(self) -> Path:
        """The lock and the control socket."""
        return self.root / "run"

    @property
    def snapshots(self) -> Path:
        """Whole files from every agent's directory, for /undo."""
        return self.root / "snapshots"

    @property
    def log(self) -> Path:
        return self.root / "logs" / "agend.log"

    @property
    def uploads(self) -> Path:
        """Files that people sent to agents."""
        return self.root / "uploads"

    @property
    def profiles(self) -> Path:
        """Separate logins, as `BACKEND/NAME`. The earlier AgEnD keeps them here too."""
        return self.root / "credential-profiles"

    def backend_state(self, backend: str) -> Path:
        return self.root / "backends" / backend

    def agent(self, name: str) -> Path:
        return self.root / "agents" / name

    def drafts(self, name: str) -> Path:
        """The one folder here that the agent may edit."""
        return self.agent(name) / "drafts"

    def lent_skills(self, name: str) -> Path:
        """Where the agent's CLI loads its skills from. Made afresh from them, so not backed up."""
        return self.root / "lent-skills" / name / "agend"

    def cache(self, name: str) -> Path:
        """For the package managers that the agent runs in a sandbox."""
        return self.root / "cache" / name

    def workspace(self, name: str) -> Path:
        return self.root / "workspaces" / name
