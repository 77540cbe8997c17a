"""An OpenAI-compatible server on loopback, whose every response a test decides."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    path: str
    authorization: str | None
    body: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def fields(self):
        """Those that the reply is asked to have."""
        schema = self.body.get("response_format", {}).get("json_schema", {}).get("schema", {})
        return schema.get("required", [])


def completion(content, finish="stop", usage=(120, 7)):
    """`content` is the message's, or a JSON object to send as text."""
    content = json.dumps(content) if isinstance(content, dict) else content
    body = {"choices": [{"message": {"content": content}, "finish_reason": finish}]}
    tokens = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    return 200, body | {"usage": tokens}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, headers


class FakeEndpoint(ThreadingHTTPServer):
    """`respond` takes an `Asked`, and returns a status, a body, and perhaps headers."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond = lambda asked: completion({"verdict": "no_action"})
        self.asked = []
        self.address = f"127.0.0.1:{self.server_port}"
        self.settings = {"base_url": f"http://{self.address}/v1", "model": "small"}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        # A client may hang up at any point, and the traceback would land in a test's output.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["content-length"])
        if len(received := self.rfile.read(length)) < length:
            return
        body = json.loads(received)
        self.server.asked.append(asked := Asked(self.path, self.headers["authorization"], body))
        status, reply, *headers = self.server.respond(asked)
        raw = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for name, value in dict(*headers, content_length=len(raw)).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *_):
        pass
