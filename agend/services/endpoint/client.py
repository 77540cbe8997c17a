"""Puts one question to an endpoint, and says in plain words why that failed."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import httpx

from adapters.events import Cause, Failure
from adapters.session import BackendError, Json, Query
from agend.config import Endpoint
from agend.errors import UserError
from agend.services.endpoint import ContextTooSmall
from agend.services.endpoint.request import Dialect
from agend.services.endpoint.response import Completion, error_message, read_completion
from agend.services.transport import transport_to
from memory.journal import shorten
from memory.text import one_line

CONNECT_SECONDS = 15
MAX_RESPONSE_BYTES = 1024 * 1024
MAX_SAID_CHARS = 160
MAX_WAITS = 2
LONGEST_WAIT_SECONDS = 30  # asked to wait longer, it fails, and its caller tries again later

# As OpenAI, llama.cpp, vLLM, LM Studio, Ollama and Anthropic put it.
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|prompt is too long", re.IGNORECASE)
_CAUSES = {402: Cause.BILLING, 429: Cause.RATE_LIMIT}


@dataclass(frozen=True, slots=True)
class _Response:
    status: int
    body: str
    retry_after: str


@dataclass(eq=False, repr=False)
class EndpointClient:
    endpoint: Endpoint
    redact: Callable[[str], str]  # must know the key
    _dialect: Dialect = Dialect()  # noqa: RUF009 (it is frozen)

    async def complete(self, query: Query, key: str, variables: Mapping[str, str]) -> Completion:
        """`variables` are those of `.env`, which may name a proxy. Raises `BackendError`."""
        endpoint, headers = self.endpoint, self._headers(key)
        try:
            # In a thread, because it loads the certificates.
            transport = await asyncio.to_thread(transport_to, endpoint.base_url, variables)
            timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
            async with (
                asyncio.timeout(endpoint.timeout_seconds),
                httpx.AsyncClient(transport=transport, headers=headers, timeout=timeout) as http,
            ):
                response = await self._negotiate(http, query)
        except UserError as error:
            raise BackendError(Failure(Cause.UNREACHABLE, str(error))) from None
        except TimeoutError:
            late = f"did not reply in {endpoint.timeout_seconds:g} seconds (timeout_seconds)"
            raise self._error(Cause.UNREACHABLE, late) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            why = self._quoted(str(error) or type(error).__name__)
            raise self._error(Cause.UNREACHABLE, f"cannot be reached{why}") from None
        try:
            return read_completion(response.body, endpoint, query)
        except ValueError:
            said = self._quoted(error_message(response.body))
            raise self._error(Cause.OTHER, f"did not send a chat completion{said}") from None

    def _headers(self, key: str) -> dict[str, str]:
        headers, name = {"Content-Type": "application/json"}, self.endpoint.api_key_env
        if not name:
            return headers
        if not re.fullmatch(r"[!-~]+", key):
            problem = "has a space or a character that no key has" if key else "is not set in .env"
            raise BackendError(Failure(Cause.NOT_LOGGED_IN, f"{name} {problem}"))
        return headers | {"Authorization": f"Bearer {key}"}

    async def _negotiate(self, http: httpx.AsyncClient, query: Query) -> _Response:
        dialect = self._dialect
        while True:
            body = dialect.body(self.endpoint, query)
            response = await self._post_patiently(http, dialect.url(self.endpoint), body)
            if httpx.codes.is_success(response.status):
                self._dialect = dialect
                return response
            said = error_message(response.body)
            if response.status == httpx.codes.REQUEST_ENTITY_TOO_LARGE or _TOO_LONG.search(said):
                raise ContextTooSmall(self.endpoint.model)
            if not (plainer := dialect.plainer(self.endpoint, body, response.status, said)):
                raise self._refusal(response.status, said)
            dialect = plainer

    async def _post_patiently(self, http: httpx.AsyncClient, url: str, body: Json) -> _Response:
        response = await self._post(http, url, body)
        for _ in range(MAX_WAITS):
            wait = response.retry_after if response.status in (429, 503) else ""
            if not re.fullmatch(r"[0-9]{1,9}", wait) or int(wait) > LONGEST_WAIT_SECONDS:
                break
            await asyncio.sleep(int(wait))
            response = await self._post(http, url, body)
        return response

    async def _post(self, http: httpx.AsyncClient, url: str, body: Json) -> _Response:
        received = bytearray()
        async with http.stream("POST", url, content=json.dumps(body)) as response:
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MAX_RESPONSE_BYTES:
                    raise self._error(Cause.OTHER, "sent a reply of more than 1 MiB")
        text = received.decode("utf-8-sig", errors="replace")
        return _Response(response.status_code, text, response.headers.get("retry-after", ""))

    def _refusal(self, status: int, said: str) -> BackendError:
        if status in (401, 403):  # these quote parts of the key, which no redactor would know
            name = self.endpoint.api_key_env
            problem = f"refused the key in {name}" if name else "needs a key: set api_key_env"
            return self._error(Cause.NOT_LOGGED_IN, f"{problem} (HTTP {status})")
        problem = f"answered HTTP {status}{self._quoted(said)}"
        if status in (404, 405) or httpx.codes.is_redirect(status):
            problem += ". Check the reviewer's model and base_url, which usually ends in /v1"
        usual = Cause.UNREACHABLE if httpx.codes.is_server_error(status) else Cause.OTHER
        return self._error(_CAUSES.get(status, usual), problem)

    def _quoted(self, said: str) -> str:
        said = shorten(one_line(self.redact(said)), MAX_SAID_CHARS).rstrip(".")
        return f": {said}" if said else ""

    def _error(self, cause: Cause, problem: str) -> BackendError:
        return BackendError(Failure(cause, f"{self.endpoint.address} {problem}"))
