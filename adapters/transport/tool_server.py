"""Serves one session's host tools over MCP's HTTP transport, on loopback.

Tools need only POST with a plain JSON reply, so this does without a web framework.
"""

import asyncio
import contextlib
import json
import secrets
from http import HTTPStatus

import h11

from adapters.session import HostTool, Json
from adapters.tasks import Tasks
from adapters.transport import mcp

MAX_BODY_BYTES = 4 << 20
READ_SECONDS = 10.0


class ToolServer:
    """The token tells this session from every other program that can reach loopback."""

    def __init__(self, tools: tuple[HostTool, ...]) -> None:
        self._tools = tools
        self._authorization = f"Bearer {secrets.token_urlsafe(32)}"
        self._tasks = Tasks()
        self._server: asyncio.Server | None = None

    async def start(self) -> tuple[str, dict[str, str]]:
        """Returns its URL, and the headers that a request must have."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/mcp"
        return url, {"Authorization": self._authorization}

    async def close(self) -> None:
        if self._server:
            self._server.close()
        await self._tasks.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.spawn(self._serve(reader, writer))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        http = h11.Connection(h11.SERVER)
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            try:
                async with asyncio.timeout(READ_SECONDS):
                    message = await self._read(http, reader)
            except (ValueError, TimeoutError, h11.RemoteProtocolError):
                message = HTTPStatus.BAD_REQUEST
            if isinstance(message, HTTPStatus):
                writer.write(_response(http, message))
            elif "id" in message:
                reply = await mcp.answer(self._tools, message)
                writer.write(_response(http, HTTPStatus.OK, json.dumps(reply).encode()))
            else:
                writer.write(_response(http, HTTPStatus.ACCEPTED))
            await writer.drain()

    async def _read(self, http: h11.Connection, reader: asyncio.StreamReader) -> Json | HTTPStatus:
        """The message, or why it is refused."""
        body = bytearray()
        while len(body) <= MAX_BODY_BYTES:
            match http.next_event():
                case h11.NEED_DATA:
                    http.receive_data(await reader.read(MAX_BODY_BYTES))
                case h11.Request(method=method, headers=headers):
                    offered = dict(headers).get(b"authorization", b"")
                    if not secrets.compare_digest(offered, self._authorization.encode()):
                        return HTTPStatus.UNAUTHORIZED
                    if method != b"POST":
                        return HTTPStatus.METHOD_NOT_ALLOWED
                case h11.Data(data=data):
                    body += data
                case h11.EndOfMessage():
                    return message if isinstance(message := json.loads(body), dict) else {}
                case _:
                    raise ConnectionError
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE


def _response(http: h11.Connection, status: HTTPStatus, body: bytes = b"") -> bytes:
    headers = [
        ("content-type", "application/json"),
        ("content-length", str(len(body))),
        ("connection", "close"),
    ]
    head = http.send(h11.Response(status_code=status, reason=status.phrase, headers=headers))
    return head + (http.send(h11.Data(body)) if body else b"")
