"""Anthropic's Messages API, as Claude Code speaks it."""

import itertools
import json
import re
import uuid
from collections.abc import Iterator
from pathlib import Path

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

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def configure(home: Path, url: str) -> dict[str, str]:
    return {
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "scripted-model-key",
        "CLAUDE_CODE_MAX_RETRIES": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
    }


def parse(body: Json, size: int) -> Request:
    messages = body.get("messages", [])
    unanswered = list(itertools.takewhile(lambda m: m["role"] != "assistant", reversed(messages)))
    new = [block for message in reversed(unanswered) for block in _blocks(message["content"])]
    return Request(
        api="anthropic",
        model=body.get("model", ""),
        text="\n".join([_text(body.get("system")), *(_text(m["content"]) for m in messages)]),
        new_text=_text(new),
        tool_results=tuple(_text([block]) for block in new if block["type"] == "tool_result"),
        tools=tuple(tool["name"] for tool in body.get("tools", [])),
        size=size,
        body=body,
        tool_failed=any(block.get("is_error") for block in new),
    )


def housekeeping(request: Request) -> Reply | None:
    """The CLI checks a model or a quota by asking for one token."""
    return Reply(("OK",)) if request.body.get("max_tokens") == 1 else None


def render(request: Request, reply: Reply | Refusal) -> HttpResponse:
    if isinstance(reply, Refusal):
        return _refuse(reply)
    content = [_block(request, step) for step in reply.steps]
    calls_tools = any(block["type"] == "tool_use" for block in content)
    message = {
        "id": _new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": content,
        "stop_reason": "tool_use" if calls_tools else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens},
    }
    if not request.body.get("stream"):
        return HttpResponse(200, "application/json", json.dumps(message).encode())
    events = _events(message, reply.steps)
    return event_stream(reply, (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events))


def _blocks(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _text(content: str | list[Json] | None) -> str:
    return "\n".join(
        block["text"] if block["type"] == "text" else _text(block.get("content"))
        for block in _blocks(content)
        if block["type"] in ("text", "tool_result")
    )


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _block(request: Request, step: Step) -> Json:
    match step:
        case str():
            return {"type": "text", "text": step}
        case Pieces():
            return _block(request, step.text)
        case Shell(command, escalate):
            leave = {"dangerouslyDisableSandbox": True} if escalate else {}
            return _call("Bash", {"command": command, **leave})
        case WriteFile(path, content):
            return _call("Write", {"file_path": path, "content": content})
        case Ask(question):
            asked = {"question": question, "header": "Question", "multiSelect": step.multiple}
            return _call("AskUserQuestion", {"questions": [{**asked, "options": step.choices}]})
        case HostCall(name, arguments):
            known = (*request.tools, *re.findall(r"(?m)^mcp__\w+", request.text))  # or deferred
            offered = (tool for tool in known if tool.endswith(f"__{name}"))
            return _call(next(offered, name), arguments)
        case NativeCall(name, arguments):
            return _call(name, arguments)
        case Structured(value):
            if "StructuredOutput" in request.tools:
                return _call("StructuredOutput", value)
            return {"type": "text", "text": json.dumps(value, ensure_ascii=False)}


def _call(name: str, arguments: Json) -> Json:
    return {"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": arguments}


def _events(message: Json, steps: tuple[Step, ...]) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty = {**block, "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        step = steps[index]
        deltas = (delta | {"text": t} for t in step.play()) if isinstance(step, Pieces) else [delta]
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _refuse(refusal: Refusal) -> HttpResponse:
    headers = dict(refusal.headers)
    if refusal.usage_resets_at is not None:
        headers |= {
            "anthropic-ratelimit-unified-status": "rejected",
            "anthropic-ratelimit-unified-reset": str(refusal.usage_resets_at),
            "anthropic-ratelimit-unified-representative-claim": "five_hour",
            "x-should-retry": "false",
        }
    error = {"type": ERROR_TYPES.get(refusal.status, "api_error"), "message": refusal.message}
    body = json.dumps({"type": "error", "error": error}).encode()
    return HttpResponse(refusal.status, "application/json", body, headers)
