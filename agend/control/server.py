"""The fleet's side of the control socket."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

import structlog

from adapters.redaction.redactor import Redactor
from agend.background import Background
from agend.control.protocol import SOCKET_NAME, Connection, Json, listen
from agend.errors import UserError
from agend.home import Home
from agend.refusals import ENGLISH, explained
from memory.db import Database

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class ControlServer:
    home: Home
    db: Database
    redact: Redactor
    background: Background
    # JSON in, JSON out, in one transaction. See agend.cli.client.
    requests: dict[str, Callable[[Json], object]] = field(default_factory=dict)
    # Conversations that last as long as the connection.
    streams: dict[str, Callable[[Json, Connection], Awaitable[None]]] = field(default_factory=dict)

    def answer(self, call: str, params: Json) -> object:
        if call not in self.requests:
            raise UserError(f"The running fleet does not know `{call}`. Run `agend restart`.")
        with explained(ENGLISH), self.db.transaction(lazy=True):
            return self.requests[call](params)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        server = await listen(
            self.home, lambda client: self.background.spawn(partial(self._converse, client))
        )
        try:
            yield
        finally:
            server.close()
            (self.home.run / SOCKET_NAME).unlink(missing_ok=True)

    async def _converse(self, client: Connection) -> None:
        try:
            if opening := await client.receive():
                call, params = str(opening.get("call")), opening.get("params", {})
                if stream := self.streams.get(call):
                    await stream(params, client)
                else:
                    client.send({"result": self.answer(call, params)})
        except UserError as error:
            client.send({"error": self.redact(str(error))})
        except Exception as error:
            log.exception("a request from the command line failed")
            client.send({"error": self.redact(f"The fleet failed: {error!r}. See `agend logs`.")})
        finally:
            await client.close()
