"""Who may use the console: links that work once, and the cookies that they are exchanged for.

A browser sends a host's cookies to every port on it, so also to a server that an agent has started.
The pages therefore lie under a secret path, and the cookie is good for that path alone.
"""

import hashlib
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from agend.stored import Codec
from memory.files import write_atomically

LINK_SECONDS = 300
SESSION_SECONDS = 30 * 86_400
MOST_SESSIONS = 50  # the oldest gives way


@dataclass(frozen=True, slots=True)
class Opened:
    port: int
    root: str  # the secret path, with a slash at each end
    sessions: dict[str, float] = field(default_factory=dict)  # when each expires, by its digest


_CODEC = Codec[Opened]()


class Access:
    def __init__(self, file: Path, clock: Callable[[], float] = time.time) -> None:
        """`file` must be hidden from agents, and in no backup."""
        self.opened: Opened | None = None  # it outlasts a crash or a restart
        self._file = file
        self._clock = clock
        self._links: dict[str, tuple[float, str]] = {}  # each one's expiry and page, by its digest
        with suppress(FileNotFoundError, ValueError):  # damaged, it costs only a new link
            self.opened = _CODEC.loads(file.read_text())

    @property
    def root(self) -> str:
        assert self.opened
        return self.opened.root

    def open(self, port: int) -> None:
        """Sessions last only for as long as the port does."""
        if not (self.opened and self.opened.port == port):
            self._store(Opened(port, f"/{secrets.token_hex(12)}/"))

    def close(self) -> None:
        """A tab goes on trying the port, and must send nothing of use to an agent that takes it."""
        self._file.unlink(missing_ok=True)
        self.opened, self._links = None, {}

    def sign_out(self) -> None:
        self._links.clear()
        if self.opened:
            self._store(replace(self.opened, sessions={}))

    def new_link(self, page: str = "") -> str:
        """The token of a link that leads to this page."""
        now, token = self._clock(), secrets.token_urlsafe(32)
        self._links = {digest: link for digest, link in self._links.items() if link[0] > now}
        self._links[_digest(token)] = now + LINK_SECONDS, page
        return token

    def exchange(self, token: str) -> tuple[str, str] | None:
        """A cookie's secret, and the path to go to. None if the link is unknown, used or old."""
        now, (expires, page) = self._clock(), self._links.get(_digest(token), (0, ""))
        if not (self.opened and expires > now):
            return None
        secret = secrets.token_urlsafe(32)
        sessions = [*self.opened.sessions.items(), (_digest(secret), now + SESSION_SECONDS)]
        self._store(replace(self.opened, sessions=dict(sessions[-MOST_SESSIONS:])))
        del self._links[_digest(token)]
        return secret, self.root + page

    def admits(self, secret: str) -> bool:
        return bool(self.opened and self.opened.sessions.get(_digest(secret), 0) > self._clock())

    def _store(self, opened: Opened) -> None:
        write_atomically(self._file, _CODEC.dumps(opened))
        self.opened = opened


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
