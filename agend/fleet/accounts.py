"""An account is a backend with one login: its usual one, or a credential profile's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from adapters.events import Cause, Failure
from adapters.failures import file_errors
from adapters.profiles import ProfileEnvironment
from adapters.registry import BACKENDS
from adapters.session import BackendError, Launch
from agend.config import Instance
from agend.config.values import is_plain_name
from agend.home import Home


@dataclass(frozen=True, slots=True)
class Account:
    backend: str
    profile: str = ""  # empty is the CLI's usual login

    @classmethod
    def of(cls, settings: Instance, backend: str | None = None) -> Self:
        """The agent's own, or the one that it would use on another backend."""
        backend = backend or settings.backend
        return cls(backend, settings.options_for(backend).credential_profile)

    @classmethod
    def from_key(cls, key: str) -> Self:
        return cls(*key.split("/", 1))

    @property
    def key(self) -> str:
        """For stored figures. The usual login's is the backend's name."""
        return f"{self.backend}/{self.profile}" if self.profile else self.backend

    @property
    def title(self) -> str:
        title = BACKENDS[self.backend].title
        return f"{title} ({self.profile})" if self.profile else title

    @property
    def login_command(self) -> str:
        return f"agend login {self.backend}" + (f" --profile {self.profile}" * bool(self.profile))

    def folder(self, home: Home) -> Path:
        # Always spelled alike: on macOS, Claude Code names its keychain item after it.
        return home.profiles.resolve() / self.backend / self.profile

    def launch(self, home: Home, env: Mapping[str, str], command: tuple[str, ...]) -> Launch:
        """Raises `BackendError` rather than fall back on the usual login."""
        state = home.backend_state(self.backend)
        if not self.profile:
            return Launch(env, command, state)
        if not (support := BACKENDS[self.backend].profiles):
            detail = f"{BACKENDS[self.backend].title} cannot use a credential profile"
            raise BackendError(Failure(Cause.OTHER, detail))
        folder = self.folder(home)
        return Launch(ProfileEnvironment(env, support, folder), command, state, folder)

    def prepare(self, home: Home) -> None:
        """Codex does not start without its folder. Raises `BackendError`."""
        if self.profile:
            folder = self.folder(home)
            with file_errors():
                for level in (folder.parents[1], folder.parent, folder):
                    level.mkdir(mode=0o700, parents=True, exist_ok=True)

    def with_remedy(self, failure: Failure) -> Failure:
        """The CLI's own login command would log in the usual account, and may not be on PATH."""
        if failure.cause is Cause.NOT_LOGGED_IN and failure.fix:
            return replace(failure, fix=self.login_command)
        return failure


def reviewing(reviewer: Instance, agent: Instance) -> Instance:
    """The reviewer's settings for one agent, whose work stays on its own profile if it has one."""
    profile = Account.of(agent, reviewer.backend).profile
    return reviewer.with_profile(reviewer.backend, profile) if profile else reviewer


def profiles_of(home: Home, backend: str) -> list[str]:
    """Those that have a folder."""
    folders = (home.profiles / backend).glob("*") if BACKENDS[backend].profiles else ()
    return sorted(one.name for one in folders if one.is_dir() and is_plain_name(one.name))


def login_paths(home: Home, own: Account) -> list[Path]:
    """What to hide from an agent: every other profile whole, and its own one's keys."""
    support, folder = BACKENDS[own.backend].profiles, own.folder(home)
    if not (own.profile and support):
        return [home.profiles]
    beside = (*folder.parents[1].glob("*"), *folder.parent.glob("*"))
    others = sorted(path for path in beside if path not in (folder, folder.parent))
    return [*others, *(folder / name for name in support.logins)]
