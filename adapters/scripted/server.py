"""Serves one script over providers' APIs, on a free loopback port."""

import contextlib
import json
import threading
import traceback
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar, Protocol, Self
from urllib.parse import urlsplit

from adapters.scripted import anthropic, responses
from adapters.scripted.script import HttpResponse, Refusal, Reply, Request, Script
from adapters.session import Json


class Dialect(Protocol):
    """A module that speaks one provider's API."""

    def configure(self, home: Path, url: str) -> dict[str, str]:
        """Point this API's CLI at `url`: write its files under `home`, return its variables."""

    def parse(self, body: Json, size: int) -> Request: ...

    def housekeeping(self, request: Request) -> Reply | None:
        """The reply to a request that the CLI makes for itself, such as naming the session."""

    def render(self, request: Request, reply: Reply | Refusal) -> HttpResponse: ...


class ScriptedModel(ThreadingHTTPServer):
    """Serves inside a `with` block. `script` may be replaced at any time."""

    dialects: ClassVar[Mapping[str, Dialect]] = {  # by path
        "/v1/messages": anthropic,
        "/v1/responses": responses,
    }
    request_queue_size = 128  # a whole fleet may connect at once

    def __init__(
        self, script: Script = lambda request: "OK", *, keeps_requests: bool = True
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Request] = []
        self._keeps_requests = keeps_requests
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.shutdown()
        self.server_close()

    def configure(self, home: Path) -> dict[str, str]:
        """Set up a throwaway HOME in which every CLI uses this model, and return its variables."""
        variables = {"HOME": str(home)}
        for dialect in self.dialects.values():
            variables |= dialect.configure(home, self.url)
        return variables

    def respond(self, path: str, raw: bytes) -> HttpResponse:
        if path.endswith("/count_tokens"):
            return HttpResponse(200, "application/json", b'{"input_tokens": %d}' % (len(raw) // 4))
        if path not in self.dialects or not raw:
            return HttpResponse(404, "application/json", b"{}")
        dialect = self.dialects[path]
        request = dialect.parse(json.loads(raw), len(raw))
        return dialect.render(request, dialect.housekeeping(request) or self._play(request))

    def _play(self, request: Request) -> Reply | Refusal:
        if self._keeps_requests:
            self.requests.append(request)
        try:
            reply = self.script(request)
        except Exception as error:  # 400, because the CLIs retry a 500 for minutes
            traceback.print_exc()
            return Refusal(400, f"the script failed: {error!r}")
        return reply if isinstance(reply, Reply | Refusal) else Reply((reply,))


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        with contextlib.suppress(ConnectionError):  # a CLI hangs up when it is interrupted
            length = int(self.headers.get("content-length", 0))
            if len(raw := self.rfile.read(length)) < length:
                return
            response = self.server.respond(urlsplit(self.path).path, raw)
            self.send_response(response.status)
            self.send_header("content-type", response.content_type)
            if isinstance(body := response.body, bytes):  # else closing the connection ends it
                self.send_header("content-length", str(len(body)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines([body] if isinstance(body, bytes) else body)

    do_GET = do_HEAD = do_POST

    def log_message(self, format: str, *args: object) -> None:
        """Requests are recorded, not printed."""
