"""The floor: each CLI on a pipe, with the flags that AgEnD gives it and nothing in between."""

import json
import subprocess
import time
import uuid
from collections.abc import Callable
from itertools import count

from adapters.claude import command
from adapters.codex import server, settings
from adapters.codex.pool import find_program
from adapters.session import Json, Launch, SessionSpec


class Bare:
    def __init__(self, program: list[str], env: dict[str, str], spec: SessionSpec) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            program, env=env, cwd=spec.directory, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def send(self, frame: Json) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(frame).encode() + b"\n")
        self._process.stdin.flush()

    def until(self, wanted: Callable[[Json], bool]) -> Json:
        assert self._process.stdout
        return next(filter(wanted, map(json.loads, self._process.stdout)))

    def timed(self, frame: Json, is_end: Callable[[Json], bool]) -> float:
        start = time.monotonic()
        self.send(frame)
        self.until(is_end)
        return time.monotonic() - start

    def close(self) -> None:
        self._process.communicate(timeout=30)


class BareClaude(Bare):
    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        flags = command.session_flags(spec, str(uuid.uuid4()))
        super().__init__([*command.program(launch), *flags], command.environment(launch), spec)

    def turn(self, text: str) -> float:
        frame = {"type": "user", "message": {"role": "user", "content": text}}
        return self.timed(frame, self._ends)

    def _ends(self, reply: Json) -> bool:
        """Under `full` the CLI still asks about some commands, and waits for the answer."""
        if reply["type"] == "control_request":
            allow = {"behavior": "allow", "updatedInput": reply["request"]["input"]}
            response = {"subtype": "success", "request_id": reply["request_id"], "response": allow}
            self.send({"type": "control_response", "response": response})
        return bool(reply["type"] == "result")


class BareCodex(Bare):
    def __init__(self, launch: Launch, spec: SessionSpec) -> None:
        super().__init__([*find_program(launch), "app-server"], dict(launch.env), spec)
        self._ids = count()
        abilities = {"experimentalApi": True, "optOutNotificationMethods": server.UNWANTED}
        self._call(
            "initialize", clientInfo={"name": "bare", "version": "1"}, capabilities=abilities
        )
        self.send({"method": "initialized"})
        own = self._call("config/read")["config"]
        thread = self._call("thread/start", **settings.agent_thread(spec, own, "bare", None))
        self._thread = thread["thread"]["id"]

    def turn(self, text: str) -> float:
        params = {"threadId": self._thread, "input": [{"type": "text", "text": text}]}
        frame = {"id": next(self._ids), "method": "turn/start", "params": params}
        return self.timed(frame, lambda reply: reply.get("method") == "turn/completed")

    def _call(self, method: str, **params: object) -> Json:
        number = next(self._ids)
        self.send({"id": number, "method": method, "params": params})
        result: Json = self.until(lambda reply: reply.get("id") == number)["result"]
        return result


BARE: dict[str, type[BareClaude | BareCodex]] = {"claude-code": BareClaude, "codex": BareCodex}
