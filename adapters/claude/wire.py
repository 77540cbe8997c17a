"""One `claude` process and its control protocol, which is JSON-RPC in other envelopes.

This is the protocol that `claude-agent-sdk` wraps. Its client cannot replace the environment,
lead the command line with arguments or cancel queued messages, and takes over a second to import.
"""

import contextlib
import itertools
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

import psutil

from adapters.events import Cause, Failure
from adapters.session import BackendError, Json
from adapters.transport import processes
from adapters.transport.peer import Peer

MARK = "AGEND_CLAUDE_SESSION"


class Wire(Peer):
    """`on_frame` gets the CLI's messages in order, and `answer` its control requests."""

    name = "claude"
    stderr_lines = 50  # a crash's cause comes before its stack

    def __init__(
        self, mark: str, on_frame: Callable[[Json], None], answer: Callable[[Json], Awaitable[Json]]
    ) -> None:
        super().__init__(MARK, mark)
        # The CLI echoes our responses, so our ids must never be the same as its own.
        self._ids = (str(uuid.uuid4()) for _ in itertools.count())
        self._on_frame = on_frame
        self._answer = answer
        self._clock_skew = 0.0

    async def start(self, command: Sequence[str], directory: Path, env: Mapping[str, str]) -> None:
        started = time.time()
        try:
            await self.spawn(command, directory, env)
        except (OSError, ValueError) as error:
            raise BackendError(Failure(Cause.CRASHED, f"claude cannot be run: {error}")) from error
        with contextlib.suppress(psutil.Error):  # process times count from a rounded boot time
            self._clock_skew = psutil.Process(self.pid).create_time() - started

    def detached_since(self, moment: float) -> list[psutil.Process]:
        """What commands have started since `moment` and the CLI no longer has hold of. Blocks."""
        marked = self.family.members()
        held = {self.pid, *(child.pid for child in processes.descendants(self.pid))}
        found = []
        for process in marked:
            with contextlib.suppress(psutil.Error):
                if process.pid not in held and process.create_time() - self._clock_skew >= moment:
                    found.append(process)
        return found

    def _send(self, message: Json) -> None:
        about = {"request_id": message["id"]}
        if "method" in message:
            request = {"subtype": message["method"], **message["params"]}
            self.write({"type": "control_request", **about, "request": request})
            return
        if "error" in message:
            response = {"subtype": "error", "error": message["error"]["message"]}
        else:
            response = {"subtype": "success", "response": message["result"]}
        self.write({"type": "control_response", "response": about | response})

    def _on_message(self, message: Json) -> None:
        match message:
            case {"type": "control_response", "response": {"subtype": "error"} as response}:
                error = {"message": response.get("error", "")}
                self._settle({"id": response["request_id"], "error": error})
            case {"type": "control_response", "response": response}:
                self._settle({"id": response["request_id"], "result": response.get("response")})
            case {"type": "control_request", "request_id": request_id, "request": request}:
                self._serve(request_id, self._answer, request)
            case {"type": "control_cancel_request", "request_id": request_id}:
                self._withdraw(request_id)
            case _:
                self._on_frame(message)
