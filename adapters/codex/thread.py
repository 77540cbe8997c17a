"""The life of an agent's thread on the server: loading it, stopping its work, unloading it."""

import asyncio
import contextlib
import shutil
import tempfile
import uuid
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from adapters.codex import escalation, hook, instructions, mcp, settings
from adapters.codex.hook_socket import HookSocket
from adapters.codex.permissions import STANDBY_PROFILE, standby_profile
from adapters.codex.pool import Lease
from adapters.session import Json, Permissions, SessionSpec
from adapters.transport import processes
from adapters.transport.peer import Refused, RpcError
from adapters.transport.tool_server import ToolServer

UNLOAD_SECONDS = 2.0
LOGIN_FILE = "auth.json"


class Thread:
    def __init__(self, lease: Lease, spec: SessionSpec) -> None:
        self.id = spec.resume or ""
        self.rollout: Path | None = None
        self.server = lease.server
        self.socket: HookSocket | None = None  # set if the thread has the hook
        self.hook_problem = ""
        self._own_config = lease.config
        # The standby profile would leave a missing secret unguarded, or fail every command on it.
        self.can_restrict = all(path.exists() for path in spec.access.secret)
        self._spec = spec
        self._mark = uuid.uuid4().hex
        self._scratch: Path | None = None
        self._tool_server: ToolServer | None = None

    async def load(self) -> None:
        spec = self._spec
        if spec.access.level is not Permissions.FULL:
            # In place of /tmp, which may hold other agents' files.
            self._scratch = Path(tempfile.mkdtemp(prefix="agend-codex-"))
        if (login := self.server.home / LOGIN_FILE).is_file():
            spec = replace(spec, access=replace(spec.access, secret=(*spec.access.secret, login)))
        params = settings.agent_thread(spec, self._own_config, self._mark, self._scratch)
        params["config"] |= mcp.marks(params, self._own_config, self._mark, self.server.env)
        params["config"] |= standby_profile(spec.access, spec.directory.resolve(), self._scratch)
        params["config"] |= await self._prepare_hook()
        await (self._resume(params) if spec.resume else self._start(params))
        if self.socket:
            await self._check_hook(params["cwd"])

    async def call(self, method: str, /, **params: object) -> Json:
        return await self.server.call(method, threadId=self.id, **params)

    async def tell(self, text: str) -> None:
        """Add AgEnD's own words to the history, for the next model request."""
        if text:
            await self.call("thread/inject_items", items=[instructions.developer_message(text)])

    async def mcp_tool_name(self, name: str) -> str:
        servers = mcp.server_names(self._own_config, self._spec.directory)
        return await mcp.tool_name(self.server, self.id, servers, name)

    async def restrict_to_ask(self) -> None:
        """Holds from the next turn on, and not for sub-agents that already exist."""
        asking = {"approvalPolicy": "untrusted", "approvalsReviewer": "user"}
        await self.call("thread/settings/update", permissions=STANDBY_PROFILE, **asking)

    async def drop_turn(self, turn_id: str) -> None:
        """Codex goes on in a new rollout file, which holds only what comes next."""
        self._locate(await self.call("thread/revert", beforeTurnId=turn_id))

    async def interrupt(self, thread_id: str, turn_id: str) -> None:
        with contextlib.suppress(RpcError):  # the turn has just ended
            await self.server.call("turn/interrupt", threadId=thread_id, turnId=turn_id)

    async def close_terminals(self, thread_id: str) -> None:
        with contextlib.suppress(RpcError):
            await self.server.call("thread/backgroundTerminals/clean", threadId=thread_id)

    async def kill_commands(self) -> None:
        """Needs no help from the server, and reaches the commands that have detached."""
        await processes.end_marked(settings.SESSION_MARK, self._mark)

    async def unload(self, subagent_ids: Iterable[str] = ()) -> None:
        """Returns when another program can resume the thread."""
        thread_ids = set(filter(None, [self.id, *subagent_ids]))
        if self.socket:
            await self.socket.close()
        if self._tool_server:
            await self._tool_server.close()
        await self.server.family.record()  # a plugin's MCP server has no mark
        try:
            async with asyncio.timeout(UNLOAD_SECONDS):
                await asyncio.gather(*map(self.server.unload, thread_ids))
        except TimeoutError:
            await asyncio.wait([self.server.check_health()])
        await asyncio.gather(self.kill_commands(), processes.end_marked(mcp.MARK, self._mark))
        if self._scratch:
            await asyncio.to_thread(shutil.rmtree, self._scratch, ignore_errors=True)

    async def _prepare_hook(self) -> Json:
        if self._spec.gate is None:
            return {}
        socket = HookSocket()
        try:
            hook.check_relay()
            await socket.listen()
        except OSError as error:
            self.hook_problem = f"AgEnD could not set up its hook in Codex: {error}"
            return {}
        self.socket = socket
        return hook.config(socket.path, self._own_config, guarded=self._spec.guarded)

    async def _check_hook(self, directory: str) -> None:
        try:
            self.hook_problem = hook.listing_problem(await self.call("hooks/list"), directory)
        except Refused as error:
            self.hook_problem = f"Codex could not list its hooks: {error}"

    async def _start(self, params: Json) -> None:
        tools = params["dynamicTools"] = instructions.declare(self._spec.tools)
        params["developerInstructions"] = self._instructions(tools)
        self._locate(await self.server.call("thread/start", **params))

    async def _resume(self, params: Json) -> None:
        self._locate(await self.call("thread/read"))
        instructed = instructions.ThreadInstructions()
        if self.rollout:
            instructed = await asyncio.to_thread(instructions.read_instructions, self.rollout)
        if self._spec.tools and not instructed.tools:
            await self._serve_tools(params["config"])
        text = params["developerInstructions"] = self._instructions(list(instructed.tools))
        self._locate(await self.call("thread/resume", excludeTurns=True, **params))
        if instructions.is_stale(instructed, text):
            await self.tell(f"{instructions.REPLACES}\n{text}")

    async def _serve_tools(self, config: Json) -> None:
        """A thread that began in a terminal has no dynamic tools, and can never be given any."""
        self._tool_server = ToolServer(self._spec.tools)
        served = mcp.host_server(*await self._tool_server.start())
        config["mcp_servers"] = config.get("mcp_servers", {}) | served

    def _instructions(self, original_tools: list[Json]) -> str:
        # The parameter takes the place of the person's own setting, so that is carried along.
        parts = [self._own_config.get("developer_instructions"), self._spec.instructions]
        if self._spec.access.sandboxed and self._spec.access.level is not Permissions.FULL:
            parts.append(escalation.GIT_CONFIG)
        text = "\n\n".join(filter(None, parts))
        if self._tool_server:
            return instructions.compose(f"{text}\n\n{instructions.OVER_MCP}", (), ())
        return instructions.compose(text, self._spec.tools, original_tools)

    def _locate(self, reply: Json) -> None:
        self.id = reply["thread"]["id"]
        self.rollout = Path(path) if (path := reply["thread"].get("path")) else None
