"""Fills in a tool call, of which ACP promises only a title: no name, and no arguments."""

import re
import shlex

from adapters.acp.shapes import at, object_at, objects_at, text_at
from adapters.acp.tools import UNNAMED_SEARCH, AcpToolCall
from adapters.session import Json

_NAMES = {
    "execute": "shell",
    "read": "read",
    "search": UNNAMED_SEARCH,
    "fetch": "fetch",
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
}
_MCP_TITLES = (
    re.compile(r"mcp__(?P<server>[\w-]+?)__(?P<tool>[\w-]+)"),
    re.compile(r"(?P<tool>[\w-]+) \((?P<server>[\w-]+) MCP Server\)"),
)


def filled_in(update: Json, known: AcpToolCall | None, *, asked: bool) -> Json:
    """`asked` is whether the update is the call of a request for permission."""
    call = (known or AcpToolCall("")).updated(update)
    server, tool = _mcp_tool(update, call)
    changed = [{"path": text_at(part, "path")} for part in objects_at(update, "content")]
    locations = [
        place for place in (*objects_at(update, "locations"), *changed) if place.get("path")
    ]
    arguments = object_at(update, "rawInput")
    if isinstance(words := arguments.get("command"), list):
        arguments = arguments | {"command": shlex.join(map(str, words))}
    # While a call is pending, its arguments may yet come.
    is_settled = asked or update.get("status", "pending") != "pending"
    if is_settled and call.kind == "execute" and not server:
        if not (call.command or text_at(arguments, "command")):
            arguments = arguments | {"command": call.title}
    elif is_settled and not call.has_arguments:
        arguments = _described(update, call, locations)
    name = tool or _NAMES.get(call.kind) or call.name or "tool"
    named = {"name": name, "server": server}
    return update | {"rawInput": arguments, "locations": locations, "_meta": {"agend": named}}


def _mcp_tool(update: Json, call: AcpToolCall) -> tuple[str, str]:
    if said := at(update, "_meta", "gemini-cli", "mcp"):
        return text_at(said, "server_name"), text_at(said, "tool_name")
    if call.server:
        return call.server, call.name
    if call.kind in ("", "other"):  # in any other kind, the model may have written the title
        for pattern in _MCP_TITLES:
            if found := pattern.fullmatch(call.title):
                return found["server"], found["tool"]
    return "", ""


def _described(update: Json, call: AcpToolCall, locations: list[Json]) -> Json:
    """All that the person can be shown, and so all that "Allow from now on" may cover."""
    if paths := [*call.locations, *(text_at(place, "path") for place in locations)]:
        return {"paths": list(dict.fromkeys(filter(None, paths)))}
    is_result = update.get("status") in ("completed", "failed")
    parts = () if is_result else objects_at(update, "content")
    details = "\n".join(filter(None, (text_at(part, "content", "text") for part in parts)))
    about = "query" if call.kind in ("search", "fetch") else "description"
    return {key: text for key, text in ((about, call.title), ("details", details)) if text}
