import httpx

from adapters.session import HostTool, ToolReply
from adapters.transport.tool_server import ToolServer


async def test_only_a_session_s_own_token_reaches_its_tools():
    calls = []

    async def refuse(arguments):
        calls.append(arguments)
        return ToolReply("不行", ok=False)

    servers = [ToolServer((HostTool("refuse", "", {}, refuse),)) for _ in range(2)]
    (url, mine), (_, other) = [await server.start() for server in servers]

    def call(name):
        return {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": {"n": 1}}}

    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        for headers in ({}, other):
            assert (await client.post(url, json=call("refuse"), headers=headers)).status_code == 401
        client.headers.update(mine)
        assert (await client.post(url, content=b"{")).status_code == 400
        assert (await client.get(url)).status_code == 405
        assert "error" in (await client.post(url, json=call("absent"))).json()
        result = (await client.post(url, json=call("refuse"))).json()["result"]
    for server in servers:
        await server.close()
    assert result == {"content": [{"type": "text", "text": "不行"}], "isError": True}
    assert calls == [{"n": 1}]
