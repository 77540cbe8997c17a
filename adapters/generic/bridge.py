"""Carries MCP between a program's standard streams and the tool server. Run as a program.

Every ACP agent must take such a server, while HTTP is optional. It imports nothing of AgEnD's.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from threading import Lock
from urllib.parse import urlsplit

URL, AUTHORIZATION = "AGEND_TOOLS_URL", "AGEND_TOOLS_AUTHORIZATION"


def main() -> None:
    url, headers = urlsplit(os.environ[URL]), {"Authorization": os.environ[AUTHORIZATION]}
    writing = Lock()

    def carry(message: bytes) -> None:
        try:
            with closing(HTTPConnection(url.netloc)) as connection:
                connection.request("POST", url.path, message, headers)
                reply = connection.getresponse().read()
        except OSError:
            os._exit(1)  # the session is over, and the program must not wait for a reply
        if reply:
            with writing:
                sys.stdout.buffer.write(reply + b"\n")
                sys.stdout.buffer.flush()

    with ThreadPoolExecutor(max_workers=16) as pool:  # a call may wait for the person
        for line in sys.stdin.buffer:
            pool.submit(carry, line)


if __name__ == "__main__":
    main()
