"""Answers MCP's messages with a session's host tools, however they were carried."""

from collections.abc import Sequence

from adapters.session import HostTool, Json
from adapters.transport.peer import INVALID_PARAMS, METHOD_NOT_FOUND

SERVER = "agend"
PROTOCOL_VERSION = "2025-06-18"  # for a client that names none


async def answer(tools: Sequence[HostTool], message: Json) -> Json:
    """A notification gets an empty result, which Claude Code expects."""
    return {"jsonrpc": "2.0", "id": message.get("id"), **await _outcome(tools, message)}


async def _outcome(tools: Sequence[HostTool], message: Json) -> Json:
    params = given if isinstance(given := message.get("params"), dict) else {}
    match message.get("method"):
        case "initialize":
            version = params.get("protocolVersion") or PROTOCOL_VERSION
            server = {"capabilities": {"tools": {}}, "serverInfo": {"name": SERVER, "version": "1"}}
            return {"result": {"protocolVersion": version, **server}}
        case "tools/list":
            return {"result": {"tools": [_listing(tool) for tool in tools]}}
        case "tools/call":
            tool = next((tool for tool in tools if tool.name == params.get("name")), None)
            if tool is None:
                return {"error": {"code": INVALID_PARAMS, "message": "No such tool"}}
            arguments = params.get("arguments")
            reply = await tool.call(arguments if isinstance(arguments, dict) else {})
            content = [{"type": "text", "text": reply.text}]
            return {"result": {"content": content, "isError": not reply.ok}}
        case method if method != "ping" and "id" in message:
            return {"error": {"code": METHOD_NOT_FOUND, "message": "No such method"}}
    return {"result": {}}


def _listing(tool: HostTool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema,
        # Claude Code keeps the others behind ToolSearch, wherever the model can use that.
        "_meta": {"anthropic/alwaysLoad": not tool.deferred},
    }
