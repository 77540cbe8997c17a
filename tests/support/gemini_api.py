"""Google's Gemini API, as Gemini CLI speaks it."""

import json
from dataclasses import replace

from adapters.scripted.script import (
    HostCall,
    HttpResponse,
    NativeCall,
    Refusal,
    Reply,
    Request,
    Shell,
    Structured,
    WriteFile,
)
from tests.support.model import ScriptedModel

# Nothing may leave the machine.
SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
# One reply that fits each question that it asks for itself, such as which model to use.
HOUSEKEEPING = {
    "reasoning": "scripted",
    "model_choice": "flash",
    "complexity_reasoning": "scripted",
    "complexity_score": 1,
    "next_speaker": "user",
}


class ScriptedGemini(ScriptedModel):
    """Its paths name the model, so it is no entry in `dialects`."""

    def configure(self, home):
        (home / ".gemini").mkdir(parents=True, exist_ok=True)
        (home / ".gemini" / "settings.json").write_text(json.dumps(SETTINGS))
        own = {"GEMINI_API_KEY": "scripted-gemini-key", "GOOGLE_GEMINI_BASE_URL": self.url}
        return super().configure(home) | own

    def respond(self, path, raw):
        if not path.startswith("/v1beta/models/"):
            return super().respond(path, raw)
        model, _, method = path.rpartition("/")[2].partition(":")
        if method == "countTokens":
            return _json(200, {"totalTokens": len(raw) // 4})
        request = replace(_parse(json.loads(raw), len(raw)), model=model)
        if method == "generateContent":
            return _json(200, _candidate(request, Reply((Structured(HOUSEKEEPING),))))
        if isinstance(reply := self._play(request), Refusal):
            return _json(reply.status, {"error": {"code": reply.status, "message": reply.message}})
        event = f"data: {json.dumps(_candidate(request, reply))}\r\n\r\n"
        return HttpResponse(200, "text/event-stream", event.encode())


def _json(status, body):
    return HttpResponse(status, "application/json", json.dumps(body).encode())


def _parse(body, size):
    contents = body["contents"]
    spoke = max((n for n, one in enumerate(contents) if one["role"] == "model"), default=-1)
    new = [part for one in contents[spoke + 1 :] for part in one["parts"]]
    told = [
        part
        for one in (body.get("systemInstruction", {}), *contents)
        for part in one.get("parts", ())
    ]
    declared = [
        one for tool in body.get("tools", ()) for one in tool.get("functionDeclarations", ())
    ]
    return Request(
        api="gemini",
        model="",
        text="\n".join(map(_text, told)),
        new_text="\n".join(map(_text, new)),
        tool_results=tuple(_text(part) for part in new if "functionResponse" in part),
        tools=tuple(one["name"] for one in declared),
        size=size,
        body=body,
    )


def _text(part):
    if "functionResponse" in part:
        return "\n".join(map(str, part["functionResponse"]["response"].values()))
    return part.get("text", "")


def _candidate(request, reply):
    content = {"role": "model", "parts": [_part(request, step) for step in reply.steps]}
    usage = {"promptTokenCount": reply.input_tokens, "candidatesTokenCount": reply.output_tokens}
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}


def _part(request, step):
    match step:
        case Shell(command):
            step = NativeCall("run_shell_command", {"command": command})
        case WriteFile(path, content):
            step = NativeCall("write_file", {"file_path": path, "content": content})
        case HostCall(name, arguments):
            offered = (tool for tool in request.tools if tool.endswith(f"agend_{name}"))
            step = NativeCall(next(offered, name), arguments)
        case Structured(value):
            step = json.dumps(value)
    if isinstance(step, str):
        return {"text": step}
    return {"functionCall": {"name": step.name, "args": step.arguments}}
