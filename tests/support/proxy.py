"""An HTTP and SOCKS5 proxy on loopback. Whatever host is asked for, it connects to a local port."""

import re
import select
import socket
import socketserver
import threading
from contextlib import suppress


class LoopbackProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, ports):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ports = ports  # by host; one that is missing gets no answer
        self.asked = []
        self.address = f"127.0.0.1:{self.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        client, opening = self.request, self.request.recv(65536)
        is_socks = opening.startswith(b"\5")
        if is_socks:
            client.sendall(b"\5\0")
            host, opening = client.recv(512)[5:-2].decode(), b""
        else:
            host = re.search(rb"http://([^/]+)", opening)[1].decode()
        self.server.asked.append(host)
        if host not in self.server.ports:
            client.recv(1)
            return
        if is_socks:
            client.sendall(b"\5\0\0\1" + bytes(6))
        address = ("127.0.0.1", self.server.ports[host])
        with suppress(OSError), socket.create_connection(address) as server:
            source, data = client, opening
            while True:
                if source is client:
                    server.sendall(re.sub(rb"^(GET|POST) http://[^/]+", rb"\1 ", data))
                else:
                    client.sendall(data)
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
