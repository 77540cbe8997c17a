"""What every request must pass before a route sees it, and what every response says of itself."""

from collections.abc import Callable
from dataclasses import dataclass
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agend.channels.web.access import Access
from agend.config.live import LiveConfig

COOKIE = "agend"
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_POLICY = (
    *("default-src 'none'", "script-src 'self'", "style-src 'self'", "img-src 'self'"),
    *("connect-src 'self'", "form-action 'self'", "base-uri 'self'", "frame-ancestors 'none'"),
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(eq=False, repr=False)
class Protection:
    config: LiveConfig
    access: Access
    public: ASGIApp  # the link's route, and the styles and scripts
    private: ASGIApp  # under the secret path
    refuse: Callable[[Request, int, str], Response]  # given a status and a locale key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._choose(Request(scope))(scope, receive, send_with_headers)

    def _choose(self, request: Request) -> ASGIApp:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not (origins := self._origins_at(host)):
            return self.refuse(request, 421, "web.wrong_host")
        if origin not in origins and (origin or request.method not in ("GET", "HEAD")):
            return self.refuse(request, 403, "web.wrong_origin")
        path: str = request.scope["path"]
        if path == "/enter" or path.startswith("/static/"):
            return self.public
        if not self.access.admits(request.cookies.get(COOKIE, "")):
            return self.refuse(request, 401, "web.signed_out")
        root = self.access.root
        if not compare_digest(path[: len(root)].encode(errors="replace"), root.encode()):
            return self.refuse(request, 401, "web.signed_out")
        request.scope["root_path"] = root.removesuffix("/")
        return self.private

    def _origins_at(self, host: str) -> set[str]:
        """Any port will do, as a tunnel has its own. A name that others can point here will not."""
        name, _, port = host.rpartition(":")
        tunnel = self.config.current.web.url
        if host in LOOPBACK_NAMES or (name in LOOPBACK_NAMES and port.isdecimal()):
            return {f"http://{host}", *filter(None, [tunnel])}  # a proxy may rewrite Host
        return {tunnel} if tunnel and urlsplit(tunnel).netloc == host else set()
