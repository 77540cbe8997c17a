"""The person's side of `agend chat`: a prompt under live progress, or plain lines in a pipe."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable
from functools import partial

import click

from agend.channels.terminal.view import View
from agend.control.protocol import Connection
from agend.errors import UserError


class Client:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._interactive = (
            sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        )
        write = partial(_write, color=self._interactive)
        self._view = View(write, redraws=self._interactive)
        self._redraw: Callable[[], None] = lambda: None
        self._drained = asyncio.Event()

    async def run(self) -> None:
        joined = await self._connection.receive()
        if joined is None or "error" in joined:
            raise UserError(joined["error"] if joined else "The fleet stopped.")
        others = ", ".join(name for name in joined["all"] if name != joined["agent"])
        click.echo(f"Talking to {joined['agent']}. /help lists the commands; Ctrl-D leaves.")
        if others:
            click.echo(f"Other agents, for `agend chat AGENT`: {others}")
        try:
            async with asyncio.TaskGroup() as group:
                listening = group.create_task(self._listen())
                await (self._prompt(joined["agent"]) if self._interactive else self._pipe())
                listening.cancel()
        except* UserError as errors:
            raise errors.exceptions[0] from None

    async def _listen(self) -> None:
        while (frame := await self._connection.receive()) and "error" not in frame:
            if frame["type"] == "drained":
                self._drained.set()
            self._view.take(frame)
            self._redraw()
        raise UserError(frame["error"] if frame else "The fleet stopped.")

    async def _prompt(self, agent: str) -> None:
        from prompt_toolkit import PromptSession
        from prompt_toolkit.formatted_text import StyleAndTextTuples
        from prompt_toolkit.key_binding import KeyBindings
        from prompt_toolkit.patch_stdout import patch_stdout

        keys = KeyBindings()
        keys.add("c-s")(lambda _: self._steer())
        session: PromptSession[str] = PromptSession(key_bindings=keys)
        self._redraw = session.app.invalidate

        def prompt() -> StyleAndTextTuples:
            progress = "" if session.app.is_done else self._view.progress
            return [("fg:ansicyan", progress and f"{progress}\n"), ("bold", f"{agent} › ")]

        with patch_stdout(raw=True), contextlib.suppress(EOFError):
            while True:
                try:
                    self._send(await session.prompt_async(prompt))
                except KeyboardInterrupt:
                    if not self._view.progress:
                        return
                    self._send("/cancel")

    async def _pipe(self) -> None:
        async for line in _input_lines():
            if line.strip().isdecimal() and not self._view.choices:
                await self._drain()  # a script answers before it is asked
            self._send(line)
        await self._drain()

    def _send(self, line: str) -> None:
        if line.strip():
            self._connection.send(self._view.interpret(line.strip()))

    def _steer(self) -> None:
        """A key, because a number typed just too late could answer an approval."""
        if self._view.steer:
            self._connection.send({"tap": self._view.steer})

    async def _drain(self) -> None:
        """Wait until the agent has nothing left to do, or needs the person."""
        self._drained.clear()
        self._connection.send({"drain": True})
        await self._drained.wait()


def _write(text: str, *, color: bool) -> None:
    print(text if color else click.unstyle(text), flush=True)  # print follows `patch_stdout`


async def _input_lines() -> AsyncIterator[str]:
    """In a daemon thread, which unlike an executor's does not hold up the exit."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def read() -> None:
        stream = os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace")
        with stream, contextlib.suppress(RuntimeError):  # the loop may have closed
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (line := await lines.get()) is not None:
        yield line
