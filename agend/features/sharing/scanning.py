"""Looks for secrets in large data without stalling the event loop.

A thread is not enough: a regular expression holds the GIL for as long as it searches. Nor can the
data be cut into pieces, since a secret could lie across a cut. So it goes to a child process.
"""

import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import TypeVar

from memory.files import decode

T = TypeVar("T")
Data = TypeVar("Data", str, bytes)

MAX_IN_PROCESS = 32 * 1024  # scanned sooner than a process starts
_PRINTABLE_RUN = re.compile(rb"[\t\n\r -~]{20,}")  # shorter ones occur in any compressed data


def holds_a_secret(redact: Callable[[str], str], data: bytes) -> bool:
    """In a file that is not text, only stretches of plain ASCII are looked at."""
    text = ""
    with suppress(UnicodeDecodeError):
        text = decode(data)
    if not text or b"\0" in data:  # binary data can pass for UTF-16
        text += b"\n".join([b"", *_PRINTABLE_RUN.findall(data)]).decode()
    return redact(text) != text


def scan(function: Callable[[Data], T], data: Data) -> T:
    """`function(data)`, from a thread. Raises `OSError` if the child fails."""
    if len(data) <= MAX_IN_PROCESS:
        return function(data)
    # -P: nothing is imported from the current directory, where an agent may be able to write.
    with Popen([sys.executable, "-P", "-m", __name__], stdin=PIPE, stdout=PIPE) as child:
        assert child.stdin
        pickle.dump((function, data), child.stdin)  # a pipe, as it carries the known secrets
        output, _ = child.communicate()
    if child.returncode:
        raise ChildProcessError(f"the search for secrets ended with status {child.returncode}")
    result: T = pickle.loads(output)
    return result


if __name__ == "__main__":
    function, data = pickle.load(sys.stdin.buffer)
    pickle.dump(function(data), sys.stdout.buffer)
