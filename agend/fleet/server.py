"""The fleet's side of the control socket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog

from adapters.session import Json
from agend.errors import UserError
from agend.fleet import control
from agend.fleet.fleet import Fleet

log = structlog.get_logger()


def answer(fleet: Fleet, call: str, params: Json) -> object:
    if call not in fleet.tables.requests:
        raise UserError(f"The running fleet does not know `{call}`. Run `agend restart`.")
    with fleet.db.transaction(lazy=True):
        return fleet.tables.requests[call](params)


@asynccontextmanager
async def serve(fleet: Fleet) -> AsyncIterator[None]:
    server = await control.listen(
        fleet.home, lambda connection: fleet.spawn(lambda: _converse(fleet, connection))
    )
    try:
        yield
    finally:
        server.close()
        (fleet.home.run / control.SOCKET_NAME).unlink(missing_ok=True)


async def _converse(fleet: Fleet, connection: control.Connection) -> None:
    try:
        if opening := await connection.receive():
            call, params = str(opening.get("call")), opening.get("params", {})
            if stream := fleet.tables.streams.get(call):
                await stream(params, connection)
            else:
                connection.send({"result": answer(fleet, call, params)})
    except UserError as error:
        connection.send({"error": fleet.redact(str(error))})
    except Exception as error:
        log.exception("a request from the command line failed")
        connection.send({"error": fleet.redact(f"The fleet failed: {error!r}. See `agend logs`.")})
    finally:
        await connection.close()
