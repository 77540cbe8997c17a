"""The Chat Completions API, as OpenCode speaks it."""

import itertools
import json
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

CONTEXT_WINDOW = 100_000  # tokens
_TITLE_PROMPT = "You are a title generator"
_OFFLINE = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")


def configure(home: Path, url: str) -> dict[str, str]:
    model = {
        "limit": {"context": CONTEXT_WINDOW, "output": 4000},
        "modalities": {"input": ["text", "image"], "output": ["text"]},
    }
    config = {
        "model": "scripted/model",
        "small_model": "scripted/model",
        "enabled_providers": ["scripted"],
        "share": "disabled",
        "snapshot": False,
        "agent": {"title": {"disable": True}},
        "provider": {
            "scripted": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{url}/v1", "apiKey": "scripted"},
                "models": {"model": model, "other": model | {"variants": _efforts()}},
            }
        },
    }
    folder = home / ".config" / "opencode"
    (folder / "node_modules").mkdir(parents=True, exist_ok=True)
    (folder / "opencode.json").write_text(json.dumps(config))
    # Unless its plug-in kit looks installed, OpenCode fetches it from npm at every start.
    kit = {"dependencies": {"@opencode-ai/plugin": "*"}}
    (folder / "package.json").write_text(json.dumps(kit))
    (folder / "package-lock.json").write_text(json.dumps({"packages": {"": kit}}))
    # Half of each start would go on its catalogue of other providers' models, all disabled here.
    (catalogue := folder / "no-models.json").write_text("{}")
    offline = {f"OPENCODE_DISABLE_{feature}": "1" for feature in _OFFLINE}
    # Bun's optimising compilers cost more than they win back in the seconds that a test lasts.
    return offline | {"OPENCODE_MODELS_PATH": str(catalogue), "BUN_JSC_useDFGJIT": "0"}


def _efforts() -> Json:
    return {effort: {"reasoningEffort": effort} for effort in ("low", "high")}


def parse(body: Json, size: int) -> Request:
    messages = body["messages"]
    spoke = max((i for i, m in enumerate(messages) if m["role"] == "assistant"), default=-1)
    new = [message for message in messages[spoke + 1 :] if message["role"] != "system"]
    return Request(
        api="chat",
        model=body["model"],
        text="\n".join(map(_text, messages)),
        new_text="\n".join(map(_text, new)),
        tool_results=tuple(_text(message) for message in new if message["role"] == "tool"),
        tools=tuple(tool["function"]["name"] for tool in body.get("tools", ())),
        size=size,
        body=body,
    )


def _text(message: Json) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)


def housekeeping(request: Request) -> Reply | None:
    return Reply(("A title",)) if request.text.startswith(_TITLE_PROMPT) else None


def render(request: Request, reply: Reply | Refusal) -> HttpResponse:
    if isinstance(reply, Refusal):
        return _refusal(reply)
    events = itertools.chain(map(json.dumps, _chunks(request, reply)), ["[DONE]"])
    return event_stream(reply, (f"data: {event}\n\n" for event in events))


def _refusal(refusal: Refusal) -> HttpResponse:
    error: Json = {"message": refusal.message, "type": "error"}
    if refusal.usage_resets_at:
        error |= {"type": "usage_limit_reached", "resets_at": refusal.usage_resets_at}
    # OpenCode has no setting for retries, but it waits only as long as it is told to.
    headers = {"retry-after-ms": "1", **refusal.headers}
    body = json.dumps({"error": error}).encode()
    return HttpResponse(refusal.status, "application/json", body, headers)


def _chunks(request: Request, reply: Reply) -> Iterator[Json]:
    calls = 0
    for step in (_native(request, step) for step in reply.steps):
        if isinstance(step, str | Pieces):
            pieces = [step] if isinstance(step, str) else step.play()
            yield from (_chunk({"role": "assistant", "content": piece}) for piece in pieces)
            continue
        function = {"name": step.name, "arguments": json.dumps(step.arguments)}
        call = {"index": calls, "id": f"call_{uuid.uuid4().hex}", "type": "function"}
        yield _chunk({"role": "assistant", "tool_calls": [call | {"function": function}]})
        calls += 1
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    yield _chunk({}, "tool_calls" if calls else "stop") | {"usage": usage}


def _chunk(delta: Json, finish: str | None = None) -> Json:
    return {"id": "scripted", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def _native(request: Request, step: Step) -> str | Pieces | NativeCall:
    match step:
        case Shell(command):
            return NativeCall("bash", {"command": command, "description": "Run a command"})
        case WriteFile(path, content):
            return NativeCall("write", {"filePath": path, "content": content})
        case Ask(question):
            asked = {"question": question, "header": "Question", "options": step.choices}
            return NativeCall("question", {"questions": [asked | {"multiple": step.multiple}]})
        case HostCall(name, arguments):
            offered = (tool for tool in request.tools if tool.partition("_")[2] == name)
            return NativeCall(next(offered, name), arguments)
        case Structured(value):
            return json.dumps(value)
        case _:
            return step
