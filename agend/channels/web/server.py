"""uvicorn, inside the fleet's own event loop."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

MOST_CONNECTIONS = 256


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the fleet's


class WebServer:
    def __init__(self, application: ASGIApp) -> None:
        self._config = uvicorn.Config(
            application,
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # it would record the secret path
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MOST_CONNECTIONS,
        )
        self._config.load()
        self._running: tuple[_Uvicorn, asyncio.Task[None]] | None = None

    async def start(self, listener: socket.socket) -> None:
        server = _Uvicorn(self._config)
        self._running = server, asyncio.create_task(server.serve([listener]))
        while not (server.started or self._running[1].done()):
            await asyncio.sleep(0.001)

    async def stop(self) -> None:
        """A stream never ends by itself, so each connection is cut."""
        assert self._running
        server, serving = self._running
        server.should_exit = True
        for listening in server.servers:
            listening.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        await serving
