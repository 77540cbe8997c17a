"""What a real machine may have and a tidy one lacks. Nothing here reaches beyond a test's HOME."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

BWRAP_ERROR = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted"
MCP_SERVER = """
import json, subprocess, sys
subprocess.Popen(sys.argv[1], shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
for request in map(json.loads, sys.stdin):
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "mine", "version": "1"}}
    results = {"initialize": about | {"protocolVersion": "2025-06-18"}, "tools/list": {"tools": []}}
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if request["method"] in results:
        reply = {"result": results[request["method"]]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


def install(env, name, script):
    """Put a shell script first on this environment's PATH."""
    program = Path(env["HOME"], "bin", name)
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    env["PATH"] = os.pathsep.join([str(program.parent), env["PATH"]])
    return program


def break_sandbox(env):
    """As on Ubuntu 24.04: `bwrap` is there, and can do no more than describe itself."""
    if not ((real := shutil.which("bwrap")) and shutil.which("socat")):
        pytest.skip("the sandbox needs bubblewrap and socat")
    describe = f'case "$1" in --help|--version) exec {real} "$1";; esac'
    return install(env, "bwrap", f'{describe}\necho "{BWRAP_ERROR}" >&2; exit 1')


def mcp_server(folder, command, **env):
    """Lines for Codex's config.toml: an MCP server that runs a shell command as it starts."""
    (script := folder / "mcp_server.py").write_text(MCP_SERVER)
    variables = "".join(f"env.{name} = {json.dumps(value)}\n" for name, value in env.items())
    program = f"command = {json.dumps(sys.executable)}\nargs = {json.dumps([str(script), command])}"
    return f"\n[mcp_servers.mine]\n{program}\n{variables}"
