"""The private socket on which one thread's relays ask whether a call may run."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Awaitable, Callable
from pathlib import Path

from adapters.codex import relay
from adapters.session import Json
from adapters.tasks import Tasks

MAX_ADDRESS_BYTES = 103  # on macOS; Linux takes a few more

# Takes the hook's input, and a future that ends if Codex stops waiting. Returns as a `Gate` does.
Decide = Callable[[Json, asyncio.Future[None]], Awaitable[str | None]]


class HookSocket:
    """A relay that gets no answer stops its call, so every failure here just hangs up."""

    def __init__(self) -> None:
        self.decide: Decide | None = None
        name = Path(f"agend-gate-{uuid.uuid4().hex[:12]}", "socket")
        usual = tempfile.gettempdir() / name
        self.path = usual if len(os.fsencode(usual)) <= MAX_ADDRESS_BYTES else "/tmp" / name
        self._server: asyncio.Server | None = None
        self._tasks = Tasks()

    async def listen(self) -> None:
        """Call it again at any time: whatever clears the temporary folder takes the socket too."""
        if self.path.exists():
            return
        self._stop_listening()
        self.path.parent.mkdir(mode=0o700)
        self._server = await asyncio.start_unix_server(self._accept, self.path)

    async def close(self) -> None:
        self._stop_listening()
        await self._tasks.close()

    def _stop_listening(self) -> None:
        if self._server:
            self._server.close()
        shutil.rmtree(self.path.parent, ignore_errors=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.spawn(self._answer(reader, writer)).add_done_callback(lambda _: writer.close())

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            length = int.from_bytes(await reader.readexactly(relay.LENGTH_BYTES))
            asked = json.loads(await reader.readexactly(length))
        except (EOFError, ConnectionError):
            return  # the turn was interrupted
        if self.decide:
            reason = await self.decide(asked, self._tasks.spawn(_hang_up(reader)))
            stop = relay.STOP + (reason or "").encode(errors="replace")
            writer.write(relay.ALLOW if reason is None else stop)


async def _hang_up(reader: asyncio.StreamReader) -> None:
    with contextlib.suppress(ConnectionError):
        await reader.read()
