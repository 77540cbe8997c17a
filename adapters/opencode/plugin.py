"""Installs `gate.js` in OpenCode, and answers it on loopback: a connection for each message."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from adapters.acp.shapes import object_at, text_at
from adapters.acp.tools import AcpToolCall
from adapters.gate import UNCHECKED
from adapters.opencode import config
from adapters.session import Json
from adapters.tasks import Tasks
from adapters.transport.child import MAX_MESSAGE_BYTES

SCRIPT = Path(__file__).with_name("gate.js")
UNREACHABLE = "This call did not run, because AgEnD was unreachable."  # as `gate.js` says it
READ_SECONDS = 30.0
# Before it loads any plugin, OpenCode waits for a kit from npm that ours does not need. Offline,
# npm's usual patience would hold up every start for minutes. The plugin unsets these again.
IMPATIENT_NPM = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "20000"}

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

    async def start(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """Returns OpenCode's environment with the plugin added, if it can be."""
        # Last, so that it sees a call as the person's plugins leave it.
        if (plugged := config.with_plugin(env, SCRIPT)) is None:
            self.problem = f"{config.VARIABLE} must be plain JSON to take AgEnD's plugin"
            return env
        self._server = await asyncio.start_server(
            self._accept, "127.0.0.1", 0, limit=MAX_MESSAGE_BYTES
        )
        port = self._server.sockets[0].getsockname()[1]
        unset = sorted(IMPATIENT_NPM.keys() - map(str.lower, env))
        return {
            **plugged,
            **{name: IMPATIENT_NPM[name] for name in unset},
            "AGEND_GATE": json.dumps({"port": port, "token": self._token, "unset": unset}),
        }

    def on_call_failed(self, error: str) -> None:
        if error == UNREACHABLE:
            self.problem = "the plugin in OpenCode could not reach AgEnD on 127.0.0.1"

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
        self.problem = ""
        if "tool" not in message:  # the greeting
            return {}
        call = AcpToolCall("", text_at(message, "tool"), arguments=object_at(message, "args"))
        refusal = await self.on_call(call, message["servers"]) if self.on_call else UNCHECKED
        return {"refusal": refusal}
