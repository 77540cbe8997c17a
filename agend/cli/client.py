"""How a command reaches the fleet: through its socket, or by opening its data while it is down."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from agend.control import protocol
from agend.errors import UserError
from agend.home import Home

REPLY_SECONDS = 30


class FleetDown(UserError):
    def __init__(self) -> None:
        super().__init__("The fleet is not running. Start it with `agend start`.")


def ask_running(call: str, **params: object) -> Any:
    """Run an entry of `ControlServer.requests` in the running fleet. Raises `FleetDown`."""
    client = protocol.connect(Home.from_environment())
    if client is None:
        raise FleetDown
    client.settimeout(REPLY_SECONDS)
    try:
        with client, client.makefile("rb") as replies:
            client.sendall(json.dumps({"call": call, "params": params}).encode() + b"\n")
            reply = json.loads(replies.readline())
    except (OSError, ValueError):
        raise UserError("The fleet did not answer. See `agend logs`.") from None
    if "error" in reply:
        raise UserError(reply["error"])
    return reply["result"]


def ask(call: str, **params: object) -> Any:
    """The same, whether or not the fleet runs. What it queues or posts waits for the next start."""
    try:
        return ask_running(call, **params)
    except FleetDown:
        return _ask_stopped(call, params)


@asynccontextmanager
async def stream(call: str, **params: object) -> AsyncIterator[protocol.Connection]:
    """An entry of `ControlServer.streams` in the running fleet. Raises `FleetDown`."""
    connection = await protocol.open_stream(Home.from_environment(), call, params)
    if connection is None:
        raise FleetDown
    try:
        yield connection
    finally:
        await connection.close()


def accepted(reply: protocol.Json | None) -> protocol.Json:
    """A stream's reply. Raises `UserError` for a refusal, or for none at all."""
    if reply is None or "error" in reply:
        raise UserError(reply["error"] if reply else "The fleet stopped.")
    return reply


def _ask_stopped(call: str, params: protocol.Json) -> Any:
    from agend import log
    from agend.config import Config, load
    from agend.runtime import open_fleet

    home = Home.from_environment()
    path = home.last_config
    with open_fleet(home, load(path, home) if path.exists() else Config(path=path)) as fleet:
        log.configure(home, fleet.redact, console=False)
        return json.loads(json.dumps(fleet.server.answer(call, params)))
