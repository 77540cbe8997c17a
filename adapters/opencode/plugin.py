"""Installs `gate.js` in OpenCode, and answers it on loopback: a connection for each message."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

from adapters.acp.shapes import object_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.gate import UNCHECKED
from adapters.session import Json
from adapters.tasks import Tasks
from adapters.transport.child import MAX_MESSAGE_BYTES

SCRIPT = Path(__file__).with_name("gate.js")
READ_SECONDS = 30.0

# Gets a call and the names of the MCP servers, and returns why the call must not run.
OnCall = Callable[[AcpToolCall, list[str]], Awaitable[str | None]]


class PluginServer:
    """The token tells this session from every other program that can reach loopback."""

    def __init__(self) -> None:
        self.on_call: OnCall | None = None
        # OpenCode says nothing about a plugin that it skips.
        self.problem = (
            "OpenCode did not load AgEnD's plugin; "
            "it must run on this machine, without --pure or OPENCODE_PURE"
        )
        self._token = secrets.token_hex(32)
        self._tasks = Tasks()
        self._server: asyncio.Server | None = None

    async def start(self, config: str) -> dict[str, str]:
        """Returns the variables that add the plugin to `config`, an `OPENCODE_CONFIG_CONTENT`."""
        try:
            settings = object_at(json.loads(config))
            # Last, so that it sees a call as the person's plugins leave it.
            settings["plugin"] = [*settings.get("plugin", ()), SCRIPT.as_uri()]
        except (ValueError, TypeError):
            self.problem = "OPENCODE_CONFIG_CONTENT must be plain JSON to take AgEnD's plugin"
            return {}
        self._server = await asyncio.start_server(
            self._accept, "127.0.0.1", 0, limit=MAX_MESSAGE_BYTES
        )
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings, ensure_ascii=False),
            "AGEND_GATE": f"{self._server.sockets[0].getsockname()[1]}:{self._token}",
        }

    async def close(self) -> None:
        if self._server:
            self._server.close()
        await self._tasks.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.spawn(self._serve(reader, writer))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The plugin takes no reply as a refusal."""
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            async with asyncio.timeout(READ_SECONDS):
                offered = await reader.readexactly(len(self._token))
                if not secrets.compare_digest(offered, self._token.encode()):
                    return
                message = json.loads(await reader.readuntil())
            writer.write(json.dumps(await self._answer(message)).encode())
            await writer.drain()

    async def _answer(self, message: Json) -> Json:
        if "tool" not in message:
            self.problem = ""
            return {}
        call = AcpToolCall("", text_at(message, "tool"), arguments=object_at(message, "args"))
        refusal = await self.on_call(call, message["servers"]) if self.on_call else UNCHECKED
        return {"refusal": refusal}
