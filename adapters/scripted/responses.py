"""OpenAI's Responses API, as Codex speaks it, in both of Codex's tool modes.

Most models get one tool, `exec`, whose JavaScript calls the others. Older ones call them directly.
"""

import json
import re
import shlex
import uuid
from collections.abc import Iterator
from pathlib import Path

from adapters.codex.instructions import ADDED, DEFERRED, OVER_MCP
from adapters.codex.items import RELAY_TOOL
from adapters.scripted.script import (
    Ask,
    HostCall,
    HttpResponse,
    NativeCall,
    Pieces,
    Refusal,
    Reply,
    Request,
    Shell,
    Step,
    Structured,
    WriteFile,
    event_stream,
)
from adapters.session import Json
from adapters.transport.mcp import SERVER

KEY_VARIABLE = "SCRIPTED_CODEX_KEY"
COMMAND_WAIT_MS = 30_000  # the longest that Codex waits before it leaves a command running
SCRIPT_WAIT_MS = 600_000
DEFAULT_NAMESPACE = "functions"
CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "{key}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def configure(home: Path, url: str) -> dict[str, str]:
    folder = home / ".codex"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(CONFIG.format(url=url, key=KEY_VARIABLE))
    return {"CODEX_HOME": str(folder), KEY_VARIABLE: "scripted-codex-key"}


def parse(body: Json, size: int) -> Request:
    items: list[Json] = body.get("input", [])
    last_spoke = max((n for n, item in enumerate(items) if _from_model(item)), default=-1)
    new = items[last_spoke + 1 :]
    return Request(
        api="responses",
        model=body.get("model", ""),
        text="\n".join([body.get("instructions") or "", *map(_text, items)]),
        new_text="\n".join(map(_text, new)),
        tool_results=tuple(_text(item) for item in new if "output" in item),
        tools=tuple(dict.fromkeys(_tool_names(body))),
        size=size,
        body=body,
    )


def housekeeping(request: Request) -> Reply | None:
    return None


def render(request: Request, reply: Reply | Refusal) -> HttpResponse:
    if isinstance(reply, Refusal):
        return _refuse(reply)
    stream = (
        f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"
        for event in _events(request, reply)
    )
    return event_stream(reply, stream)


def _from_model(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type", "").endswith("_call")


def _text(item: Json) -> str:
    for key in ("content", "output", "input", "arguments"):
        if isinstance(value := item.get(key), str):
            return value
        if isinstance(value, list):
            return "\n".join(part.get("text", "") for part in value)
    return ""


def _tool_names(body: Json) -> Iterator[str]:
    for holder in (body, *body.get("input", [])):
        for tool in holder.get("tools") or []:
            if tool["type"] != "namespace":
                yield tool.get("name", tool["type"])
                continue
            prefix = "" if tool["name"] == DEFAULT_NAMESPACE else f"{tool['name']}."
            yield from (prefix + inner["name"] for inner in tool["tools"])


def _refuse(refusal: Refusal) -> HttpResponse:
    error: Json = {"message": refusal.message}
    if refusal.usage_resets_at is not None:
        error |= {"type": "usage_limit_reached", "resets_at": refusal.usage_resets_at}
    body = json.dumps({"error": error}).encode()
    return HttpResponse(refusal.status, "application/json", body, refusal.headers)


def _events(request: Request, reply: Reply) -> Iterator[Json]:
    response = {"id": _id("resp")}
    yield {"type": "response.created", "response": response}
    is_final = all(isinstance(step, str | Pieces | Structured) for step in reply.steps)
    for index, step in enumerate(reply.steps):
        item = _item(step, request)
        if item["type"] == "message":
            item["phase"] = "final_answer" if is_final else "commentary"
        if isinstance(step, Pieces):
            empty: Json = item | {"content": []}
            yield {"type": "response.output_item.added", "output_index": index, "item": empty}
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            for piece in step.play():
                yield {"type": "response.output_text.delta", "delta": piece, **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {
        "input_tokens": reply.input_tokens,
        "output_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _item(step: Step, request: Request) -> Json:
    tools = request.tools
    match step:
        case str():
            content = [{"type": "output_text", "text": step}]
            return {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
        case Pieces():
            return _item(step.text, request)
        case Structured(value):
            return _item(json.dumps(value, ensure_ascii=False), request)
        case Shell(command, escalate, network):
            arguments: Json = {"cmd": command, "yield_time_ms": COMMAND_WAIT_MS}
            if escalate:
                arguments["sandbox_permissions"] = "require_escalated"
                arguments["justification"] = "This needs to leave the sandbox."
            elif network and "with_additional_permissions" in request.text:
                arguments["sandbox_permissions"] = "with_additional_permissions"
                arguments["additional_permissions"] = {"network": {"enabled": True}}
            return _call("exec_command", arguments, tools)
        case WriteFile(path, content):
            if not {"exec", "apply_patch"} & set(tools):  # a model that Codex does not know
                write = Shell(f"printf %s {shlex.quote(content)} >{shlex.quote(path)}")
                return _item(write, request)
            lines = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"
            return _call("apply_patch", patch, tools)
        case Ask(question):
            asked = {"id": "choice", "header": "Question", "question": question}
            return _call(
                "request_user_input", {"questions": [asked | {"options": step.choices}]}, tools
            )
        case HostCall(name, arguments) if name in _relayed(request):
            return _call(RELAY_TOOL, {"name": name, "arguments": arguments}, tools)
        case HostCall(name, arguments) if OVER_MCP in request.text:
            is_code_mode = "exec" in tools
            return _call(f"mcp__{SERVER}{'__' if is_code_mode else '.'}{name}", arguments, tools)
        case HostCall(name, arguments) | NativeCall(name, arguments):
            return _call(name, arguments, tools)


def _relayed(request: Request) -> list[str]:
    """The host tools that the latest instructions describe as added, or only name."""
    latest = request.text.rpartition("<agend_instructions version")[2]
    latest = latest.partition("</agend_instructions>")[0]
    added = re.findall(r'^\{"type": "function", "name": "(\w+)"', latest.partition(ADDED)[2], re.M)
    return [*added, *latest.partition(DEFERRED)[2].partition(".")[0].split(", ")]


def _call(name: str, arguments: Json | str, tools: tuple[str, ...]) -> Json:
    if "exec" in tools and name not in tools:
        pragma = json.dumps({"yield_time_ms": SCRIPT_WAIT_MS})
        source = f"// @exec: {pragma}\ntext(await tools.{name}({json.dumps(arguments)}));"
        return _call("exec", source, tools)
    namespace, _, name = name.rpartition(".")
    call = {"id": _id("fc"), "call_id": _id("call"), "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(arguments, str):
        return call | {"type": "custom_tool_call", "input": arguments}
    return call | {"type": "function_call", "arguments": json.dumps(arguments)}


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
