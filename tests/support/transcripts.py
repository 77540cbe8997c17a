"""Small transcripts in each CLI's format, and reading one to its end."""

import json


def prompt_line(text):
    record = {
        "parentUuid": None,
        "isSidechain": False,
        "type": "user",
        "message": {"role": "user", "content": text},
        "uuid": "00000000-0000-4000-8000-000000000001",
        "sessionId": "00000000-0000-4000-8000-000000000002",
    }
    return json.dumps(record, ensure_ascii=False).encode() + b"\n"


def drain(tailer):
    return [event for batch in iter(tailer.read, []) for event in batch]


def lines(records):
    return b"".join(json.dumps(it, ensure_ascii=False).encode() + b"\n" for it in records)


def claude(kind, **fields):
    return {"type": kind, "parentUuid": None, "sessionId": "s", **fields}


def claude_user(content, **fields):
    return claude("user", message={"content": content}, **fields)


def claude_says(text, stop_reason=None, **fields):
    message = {"content": [{"type": "text", "text": text}], "stop_reason": stop_reason}
    return claude("assistant", message=message, **fields)


def claude_call(call_id, name, arguments, output="", ok=True, outcome=None):
    use = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": not ok}
    return [
        claude("assistant", message={"content": [use], "stop_reason": None}),
        claude_user([result], toolUseResult=outcome),
    ]


def codex_event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def codex_model(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def codex_item(kind, **fields):
    return codex_event("item_completed", item={"type": kind, **fields})


def codex_call(call_id, name, arguments, output):
    """Text in place of arguments makes a free-form call, as a patch or a script is."""
    if isinstance(arguments, str):
        kind, given = "custom_tool_call", {"input": arguments}
    else:
        kind, given = "function_call", {"arguments": json.dumps(arguments)}
    return [
        codex_model(kind, call_id=call_id, name=name, **given),
        codex_model(f"{kind}_output", call_id=call_id, output=output),
    ]


def paginated(*records):
    return [{"ordinal": number, **record} for number, record in enumerate(records)]


def kiro_v2(kind, *parts):
    return {"version": "v1", "kind": kind, "data": {"content": list(parts)}}


def kiro_v2_part(kind, data):
    return {"kind": kind, "data": data}


def kiro_v2_call(call_id, name, arguments, result, status="success"):
    use = {"toolUseId": call_id, "name": name, "input": arguments}
    done = {"toolUseId": call_id, "status": status, "content": [kiro_v2_part("json", result)]}
    return [
        kiro_v2("AssistantMessage", kiro_v2_part("text", ""), kiro_v2_part("toolUse", use)),
        kiro_v2("ToolResults", kiro_v2_part("toolResult", done)),
    ]


def kiro_v3(kind, /, **fields):
    return {"id": "r", "payload": {"type": kind, **fields}}


# One turn in every format: a test fails, a file is edited, and the agent answers.
PROMPT, ANSWER = "修好 the cart total", "The total now includes tax."
PATCH = "*** Begin Patch\n*** Update File: cart.py\n@@\n-net\n+gross\n*** End Patch\n"
_TEST, _FAILURE, _EDIT = {"command": "pytest"}, "1 failed", {"file_path": "cart.py"}
_FAILED = {"command": ["/bin/bash", "-lc", "pytest"], "exit_code": 1, "aggregated_output": _FAILURE}
_CHANGED = {"changes": {"cart.py": {"type": "update", "move_path": None}}, "status": "completed"}
_DIRECT = codex_call("a", "exec_command", {"cmd": "pytest"}, "Process exited with code 1")
_SCRIPT = codex_call("s", "exec", "await tools.exec_command({cmd: 'pytest'})", "Script completed")
_CODEX_START = [
    codex_event("task_started"),
    codex_model("message", role="user", content=[{"text": "<environment_context>"}]),
    codex_item("UserMessage", id="u", content=[{"type": "text", "text": PROMPT}]),
]
_CODEX_END = [
    codex_item("FileChange", id="b", **_CHANGED),
    codex_item("AgentMessage", id="m", content=[{"type": "Text", "text": ANSWER}]),
    codex_event("task_complete", last_agent_message=ANSWER),
]
TRANSCRIPTS = {
    "claude": [
        claude_user(PROMPT),
        {"type": "call-started", "toolUseId": "a", "name": "Bash", "input": _TEST},
        *claude_call("a", "Bash", _TEST, _FAILURE, ok=False),
        *claude_call("b", "Edit", _EDIT),
        claude_says(ANSWER, "end_turn"),
    ],
    "claude older": [
        claude_user(PROMPT),
        claude_says("Let me run the tests."),
        *claude_call("a", "Bash", _TEST, _FAILURE, ok=False),
        *claude_call("b", "Edit", _EDIT),
        claude_says(ANSWER),
    ],
    "codex direct": paginated(
        *_CODEX_START,
        *(_DIRECT[0], codex_item("CommandExecution", id="a", **_FAILED), _DIRECT[1]),
        *_CODEX_END,
    ),
    "codex code mode": paginated(
        *_CODEX_START,
        *(_SCRIPT[0], codex_item("CommandExecution", id="a", **_FAILED), _SCRIPT[1]),
        *_CODEX_END,
    ),
    "codex older": [
        codex_event("user_message", message=PROMPT),
        codex_event("agent_message", message="Let me run the tests."),
        *codex_call("a", "shell_command", _TEST, "Exit code: 1\nWall time: 1 s\nOutput:\n1 failed"),
        *codex_call("b", "apply_patch", PATCH, '{"output": "", "metadata": {"exit_code": 0}}'),
        codex_event("agent_message", message=ANSWER),
    ],
    "kiro v2": [
        kiro_v2("Prompt", kiro_v2_part("text", PROMPT)),
        *kiro_v2_call("a", "shell", _TEST, {"exit_status": "exit status: 1", "stdout": _FAILURE}),
        *kiro_v2_call("b", "write", {"command": "strReplace", "path": "cart.py"}, {}),
        kiro_v2("AssistantMessage", kiro_v2_part("text", ANSWER)),
    ],
    "kiro v3": [
        kiro_v3("user", content=PROMPT),
        kiro_v3("tool_call", toolCallId="a", toolName="execute_bash", args=_TEST),
        kiro_v3("tool_result", toolCallId="a", success=True, content="1 failed\nExit Code: 1"),
        kiro_v3("tool_call", toolCallId="b", toolName="str_replace", args={"path": "cart.py"}),
        kiro_v3("tool_result", toolCallId="b", success=True, content="Replaced"),
        kiro_v3("assistant", content=ANSWER, operationType="Say"),
        kiro_v3("turn_end", stopReason="end_turn"),
    ],
}
