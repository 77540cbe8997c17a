"""Which files may leave an agent's directory for a chat."""

import os
import re
import stat
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Self

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.spec import Specs

MAX_FILE_MB = 50  # the most that a Telegram bot may upload
MAX_FILE_BYTES = MAX_FILE_MB * 1024 * 1024

_SECRET_FOLDERS = frozenset({".git", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".secrets"})
_SECRET_NAME = re.compile(
    r"\.env(rc|[._~-].*)?|.+\.env|\.dev\.vars"
    r"|[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)|\.claude\.json|auth\.json"
    r"|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt))?"
    r"|id_(rsa|dsa|ecdsa|ed25519)[\w-]*"
    r"|.+\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(\.backup)?)",
    re.DOTALL,
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")


@dataclass(frozen=True, slots=True)
class FilePolicy:
    directory: Path  # with its links resolved, like the others
    private: tuple[Path, ...]  # AgEnD's own files and folders

    @classmethod
    def of(cls, agent: Agent, specs: Specs) -> Self:
        directory, home = agent.configured.working_directory.resolve(), specs.home.root.resolve()
        private = [path.resolve() for path in specs.secret_paths(agent)]
        # An agent that works in the folder above must not send other agents' data.
        return cls(directory, (*private, home) if home.is_relative_to(directory) else (*private,))

    def hides(self, relative: str) -> bool:
        """By its name alone. With strings, as a `Path` for each of 50,000 files takes seconds."""
        *folders, name = relative.rstrip("/").casefold().split("/")
        if _SECRET_NAME.fullmatch(name) and not name.endswith(_TEMPLATES):
            return True
        path = f"{str(self.directory).rstrip('/')}/{relative}/"
        is_private = any(path.startswith(f"{one}/") for one in self.private)
        return is_private or not _SECRET_FOLDERS.isdisjoint(folders)

    def read(self, name: str) -> bytes:
        """Raises `UserError` for anything but an ordinary file that may leave."""
        try:
            path = (self.directory / name).resolve(strict=True)
            if not path.is_relative_to(self.directory):
                raise UserError(f"{name} is outside your directory, {self.directory}.")
            relative = path.relative_to(self.directory)
            if self.hides(str(relative)):
                raise UserError(f"{name} is a secrets file, and is never sent.")
            return self._contents(name, relative)
        except (OSError, ValueError, RuntimeError) as error:  # also a NUL, and a loop of links
            reason = getattr(error, "strerror", None) or error
            raise UserError(f"{name} cannot be read: {reason}.") from None

    def _contents(self, name: str, relative: PurePath) -> bytes:
        """Opened step by step, so that a link put in after the check is not followed."""
        with ExitStack() as stack:
            descriptor = None
            for step in (str(self.directory), *relative.parts):
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                descriptor = os.open(step, flags, dir_fd=descriptor)
                stack.callback(os.close, descriptor)
            assert descriptor is not None
            self._check(name, os.fstat(descriptor))
            with os.fdopen(descriptor, "rb", closefd=False) as file:
                return file.read(MAX_FILE_BYTES)

    def _check(self, name: str, status: os.stat_result) -> None:
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{name} is not an ordinary file.")
        if any(path.exists() and os.path.samestat(status, path.stat()) for path in self.private):
            raise UserError(f"{name} is a secrets file, and is never sent.")  # by a hard link
        if not status.st_size:
            raise UserError(f"{name} is empty.")
        if status.st_size > MAX_FILE_BYTES:
            raise UserError(f"{name} is over the limit of {MAX_FILE_MB} MB.")
