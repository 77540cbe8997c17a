"""How requests to Telegram, a transcription service or a reviewer leave this machine."""

import asyncio
from collections.abc import Mapping

import httpx

from agend.config.proxy import proxy_for

KEEP_ALIVE_SECONDS = 50  # spares most answers a TLS handshake
SOCKS_HANDSHAKE_SECONDS = 15


def transport_to(url: str, variables: Mapping[str, str]) -> httpx.AsyncHTTPTransport:
    """`variables` are those of `.env`. Raises `UserError` for a proxy that cannot be used."""
    proxy = proxy_for(url, variables)
    kind = _SocksTransport if proxy and proxy.startswith("socks") else httpx.AsyncHTTPTransport
    return kind(
        proxy=proxy,
        verify=not url.startswith("http://"),  # no TLS, so no certificates to load
        limits=httpx.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
    )


class _SocksTransport(httpx.AsyncHTTPTransport):
    """httpcore puts no time-out on the handshake, so a silent proxy would stop polling for good."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        from socksio import SOCKSError

        async def trace(event: str, _: object) -> None:
            if event.endswith("setup_socks5_connection.started"):
                deadline.reschedule(asyncio.get_running_loop().time() + SOCKS_HANDSHAKE_SECONDS)
            elif event.endswith("setup_socks5_connection.complete"):
                deadline.reschedule(None)

        request.extensions["trace"] = trace
        try:
            async with asyncio.timeout(None) as deadline:
                return await super().handle_async_request(request)
        except (TimeoutError, SOCKSError):
            raise httpx.ProxyError("the proxy does not answer in SOCKS5") from None
