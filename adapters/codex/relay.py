"""The program that Codex runs before each tool call: it passes the call to AgEnD, and waits.

Its start is most of what a guard costs, so it imports only what is built into Python.
"""

import _socket
import posix
import sys

LENGTH_BYTES = 8
ALLOW = b"+"
STOP = b"-"  # followed by the reason
STOPPED_STATUS = 3  # Python itself ends with 1 or 2


def main(address: str) -> None:
    call = sys.stdin.buffer.read()
    host = _socket.socket(_socket.AF_UNIX)
    host.connect(address)
    host.sendall(len(call).to_bytes(LENGTH_BYTES) + call)
    reply = b"".join(iter(lambda: host.recv(2**16), b""))
    if reply == ALLOW:
        posix._exit(0)  # tidying up would add a tenth
    sys.stderr.buffer.write(reply.removeprefix(STOP))
    sys.exit(STOPPED_STATUS if reply.startswith(STOP) else 1)


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except OSError as error:
        sys.exit(error.strerror)
