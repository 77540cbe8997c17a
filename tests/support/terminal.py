"""A program in a pseudo-terminal, as a person at a keyboard sees it."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import time
from contextlib import suppress

ESCAPES = re.compile(r"\x1b(\[[0-9;?<>=]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()].|.)")
# What a terminal answers when a program asks where its cursor is, and what kind it is.
QUERIES = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Terminal:
    def __init__(self, command, env=os.environ, cwd=None):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.process = subprocess.Popen(
            command,
            env={**env, "TERM": "xterm-256color"},
            cwd=cwd,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # so that Ctrl-C signals
        )
        os.close(slave)
        self._output = b""
        self._seen = 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()
        os.close(self._master)

    @property
    def text(self):
        return ESCAPES.sub("", self._output.decode(errors="replace"))

    def type(self, keys):
        os.write(self._master, keys.encode())

    def submit(self, accepted, timeout=45):
        """Press Enter until it takes: right after fast typing, it is read as part of a paste."""
        deadline = time.monotonic() + timeout
        while not accepted():
            assert time.monotonic() < deadline, self.text[-3000:]
            self.type("\r")
            time.sleep(0.3)

    def command(self, name):
        """One of a full-screen CLI's own, which shows nothing that could be waited for."""
        for keys in (name, "\r", "\r"):  # the first Enter may be read as part of a paste
            self.type(keys)
            time.sleep(1)

    def expect(self, text, timeout=45):
        """Wait for text after what was last expected. Full-screen programs skip over spaces."""
        __tracebackhide__ = True
        is_plain = isinstance(text, str)
        pattern = re.compile(r"\s*".join(map(re.escape, text.split()))) if is_plain else text
        deadline = time.monotonic() + timeout
        while not (found := pattern.search(self.text, self._seen)):
            assert time.monotonic() < deadline, f"no {text!r} in:\n{self.text[-3000:]}"
            time.sleep(0.02)
        self._seen = found.end()
        return found

    def answer(self, question, text):
        self.expect(re.compile(rf"{question}[^\n]*: "))
        self.type(f"{text}\n")

    def _read(self):
        with suppress(OSError):
            while chunk := os.read(self._master, 65536):
                self._output += chunk
                for query, answer in QUERIES.items():
                    if query in chunk:
                        os.write(self._master, answer)
