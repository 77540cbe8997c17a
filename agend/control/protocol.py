"""The control socket, and the lock that gives one process the home.

One JSON object a line. The first names one of `ControlServer`'s requests or streams:
`{"call": NAME, "params": {...}}`. A request's reply is `{"result": ...}` or `{"error": TEXT}`.
"""

import asyncio
import contextlib
import fcntl
import json
import os
import socket
import time
from collections.abc import Awaitable, Callable, Iterator
from typing import Any

from agend.errors import UserError
from agend.home import Home

Json = dict[str, Any]

SOCKET_NAME = "control.sock"
LOCK_NAME = "agend.lock"
MAX_SOCKET_PATH_BYTES = 100  # 107 on Linux, 103 on macOS
MAX_LINE_BYTES = 16 * 1024 * 1024
LOCK_WAIT_SECONDS = 2.0  # a command that works on a stopped fleet holds the lock briefly


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, message: Json) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Json | None:
        """None once the other side has gone, or has sent something that is not a message."""
        try:
            message = json.loads(await self._reader.readline())
        except (ValueError, ConnectionError):
            return None
        return message if isinstance(message, dict) else None

    async def close(self) -> None:
        self._writer.close()
        with contextlib.suppress(ConnectionError):
            await self._writer.wait_closed()


async def listen(
    home: Home, accept: Callable[[Connection], Awaitable[None] | None]
) -> asyncio.Server:
    """Call it with the lock held."""
    listener = socket.socket(socket.AF_UNIX)
    (home.run / SOCKET_NAME).unlink(missing_ok=True)
    with _address(home) as address:
        listener.bind(address)
    (home.run / SOCKET_NAME).chmod(0o600)
    return await asyncio.start_unix_server(
        lambda reader, writer: accept(Connection(reader, writer)),
        sock=listener,
        limit=MAX_LINE_BYTES,
    )


def connect(home: Home) -> socket.socket | None:
    """None when no fleet is running."""
    client = socket.socket(socket.AF_UNIX)
    try:
        with _address(home) as address:
            client.connect(address)
    except (FileNotFoundError, ConnectionRefusedError):
        client.close()
        return None
    return client


async def open_stream(home: Home, call: str, params: Json) -> Connection | None:
    if (client := connect(home)) is None:
        return None
    connection = Connection(*await asyncio.open_unix_connection(sock=client, limit=MAX_LINE_BYTES))
    connection.send({"call": call, "params": params})
    return connection


@contextlib.contextmanager
def exclusive(home: Home) -> Iterator[None]:
    """Only one process works on a home. The system frees the lock when its holder dies."""
    home.create()
    with (home.run / LOCK_NAME).open("a+") as file:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while not _try_lock(file.fileno()):
            if time.monotonic() > deadline:
                file.seek(0)
                raise UserError(
                    f"AgEnD is already running on {home.root} (process {file.read().strip()}). "
                    "Stop it with `agend stop`, or set AGEND_HOME to another folder."
                )
            time.sleep(0.05)
        with contextlib.suppress(OSError):  # the pid is a courtesy; a full disk must not stop us
            file.truncate(0)
            os.write(file.fileno(), b"%d\n" % os.getpid())
        yield


@contextlib.contextmanager
def _address(home: Home) -> Iterator[str]:
    path = home.run / SOCKET_NAME
    if len(bytes(path)) <= MAX_SOCKET_PATH_BYTES:
        yield str(path)
    else:
        with contextlib.chdir(home.run):
            yield SOCKET_NAME


def is_locked(home: Home) -> bool:
    with (home.run / LOCK_NAME).open() as file:
        return not _try_lock(file.fileno())


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
