"""A conversation with a program of which only its greeting says what it can do."""

import asyncio
import json
import sys
from dataclasses import replace
from functools import partial

from adapters.acp.approvals import is_question
from adapters.acp.process import AgentProcess
from adapters.acp.session import AcpSession
from adapters.acp.shapes import at, object_at, objects_at, text_at
from adapters.acp.turn import AcpTurn
from adapters.events import Cause, Failure
from adapters.generic import bridge, calls
from adapters.generic.records import SessionRecords
from adapters.session import BackendError, HostTool, Json, Prompt, SessionSpec, ToolReply
from adapters.transport.mcp import SERVER


class GenericSession(AcpSession):
    def __init__(self, process: AgentProcess, greeting: Json, spec: SessionSpec) -> None:
        tools = tuple(replace(tool, call=partial(_call, tool)) for tool in spec.tools)
        super().__init__(process, greeting, replace(spec, tools=tools))
        self.greeting = greeting
        self.records: SessionRecords | None = None

    async def configure(self, opened: Json) -> None:
        offers = [option.get("category") for option in objects_at(opened, "configOptions")]
        if self._spec.model and "models" not in opened and "model" not in offers:
            detail = (
                "this program offers no choice of model. Set `model: null`, "
                "and name the model in its `command` or its own settings"
            )
            raise BackendError(Failure(Cause.OTHER, detail))
        await super().configure(opened)

    async def send(self, prompt: Prompt) -> None:
        if prompt.images and not at(self._capabilities, "promptCapabilities", "image"):
            self._hold(f"The message has images, in: {', '.join(map(str, prompt.images))}")
            prompt = replace(prompt, images=())
        await super().send(prompt)

    async def _converse(self, turn: AcpTurn, prompt: Prompt) -> Json:
        try:
            return await super()._converse(turn, prompt)
        finally:
            if self.records:
                directory = self._spec.directory
                await asyncio.to_thread(self.records.note, directory, self.id, prompt.text)

    async def _serve_tools(self) -> list[Json]:
        if not self._spec.tools or at(self._capabilities, "mcpCapabilities", "http"):
            return await super()._serve_tools()
        url, headers = await self._tools.start()
        variables = {bridge.URL: url, bridge.AUTHORIZATION: headers["Authorization"]}
        env = [{"name": name, "value": value} for name, value in variables.items()]
        arguments = ["-I", "-S", bridge.__file__]
        return [{"name": SERVER, "command": sys.executable, "args": arguments, "env": env}]

    async def _load(self, params: Json) -> Json:
        if at(self._capabilities, "sessionCapabilities", "resume") is not None:
            return await self._process.request("session/resume", **params)
        if self._capabilities.get("loadSession"):
            return await super()._load(params)
        raise BackendError(Failure(Cause.RESUME_FAILED, "this program cannot resume a session"))

    def _on_notification(self, method: str, params: Json) -> None:
        if "toolCallId" in (update := object_at(params, "update")):
            params = params | {"update": self._filled_in(update, asked=False)}
        super()._on_notification(method, params)

    async def _on_permission(self, request: Json) -> Json:
        call = self._filled_in(object_at(request, "toolCall"), asked=True)
        # It may be the only word of the call before its result.
        if not is_question(request) and self._is_ours(request):
            self._on_update(call | {"sessionUpdate": "tool_call_update"})
        return await super()._on_permission(request | {"toolCall": call})

    def _filled_in(self, update: Json, *, asked: bool) -> Json:
        running = self._turn.updates.calls if self._turn else {}
        return calls.filled_in(update, running.get(text_at(update, "toolCallId")), asked=asked)


async def _call(tool: HostTool, arguments: Json) -> ToolReply:
    """Gemini CLI takes a reply that is JSON for structured content, and fails on a list."""
    reply = await tool.call(arguments)
    try:
        value = json.loads(reply.text)
    except ValueError:
        return reply
    if isinstance(value, dict):
        return reply
    return replace(reply, text=json.dumps({"result": value}, ensure_ascii=False))
