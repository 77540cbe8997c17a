"""The HTTP server inside `opencode acp`, which tells much that its ACP side leaves out."""

import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Mapping
from pathlib import Path

import httpx

from adapters.acp.shapes import object_at
from adapters.session import Json

REPLY_SECONDS = 10.0


class OpencodeServer:
    """Raises `ConnectionError` for every failure."""

    def __init__(self, port: int, env: Mapping[str, str], directory: Path) -> None:
        user = env.get("OPENCODE_SERVER_USERNAME", "opencode")
        self._client = httpx.AsyncClient(
            base_url=f"http://127.0.0.1:{port}",
            auth=(user, env["OPENCODE_SERVER_PASSWORD"]),
            params={"directory": str(directory)},
            timeout=httpx.Timeout(REPLY_SECONDS, read=None),
            transport=httpx.AsyncHTTPTransport(verify=False),  # no TLS here, so load no roots
            trust_env=False,
        )

    async def events(self) -> AsyncIterator[Json]:
        try:
            async with self._client.stream("GET", "/global/event") as response:
                response.raise_for_status()
                partial = bytearray()
                async for chunk in response.aiter_bytes():  # `aiter_lines` splits at U+2028 too
                    partial += chunk
                    if b"\n" not in chunk:
                        continue
                    *lines, partial = partial.split(b"\n")
                    for line in lines:
                        with contextlib.suppress(ValueError):
                            yield object_at(json.loads(line.removeprefix(b"data:")), "payload")
        except httpx.HTTPError as error:
            raise ConnectionError(repr(error)) from error

    async def get(self, path: str, **query: str | int) -> object:
        return await _reply(self._client.get(path, params=query))

    async def post(self, path: str, body: Json, timeout: float | None = REPLY_SECONDS) -> object:
        return await _reply(self._client.post(path, json=body, timeout=timeout))

    async def is_missing(self, path: str) -> bool:
        try:  # asked during a start, which can be slow and has its own time limit
            response = await self._client.get(path, timeout=None)
        except httpx.HTTPError as error:
            raise ConnectionError(repr(error)) from error
        return response.status_code == httpx.codes.NOT_FOUND

    async def close(self) -> None:
        await self._client.aclose()


async def _reply(request: Awaitable[httpx.Response]) -> object:
    try:
        response = (await request).raise_for_status()
        return response.json() if response.content else None
    except (httpx.HTTPError, ValueError) as error:
        raise ConnectionError(repr(error)) from error
