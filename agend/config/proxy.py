"""Which proxy a request goes through: the one in `.env`, else the shell's or the system's."""

import urllib.request
from collections.abc import Mapping
from urllib.parse import urlsplit

from agend.config.values import is_loopback
from agend.errors import UserError

_SCHEMES = ("http", "https", "socks5", "socks5h")
_LOOPBACK = "localhost,127.0.0.1,::1"


def proxy_for(url: str, variables: Mapping[str, str]) -> str | None:
    """`variables` are those of `.env`, where an empty value turns the shell's proxy off."""
    target, outer = urlsplit(url), urllib.request.getproxies()
    own = {
        name.lower().removesuffix("_proxy"): value
        for name, value in variables.items()
        if name.lower().endswith("_proxy")
    }
    exempt = {"no": (outer | own).get("no", "")}
    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    if is_loopback(target.hostname or "") or bypass(target.netloc, exempt):
        return None
    for proxies in (own, outer):
        for kind in (target.scheme, "all"):
            if kind in proxies:
                return _address(f"{kind.upper()}_PROXY", proxies[kind]) if proxies[kind] else None
    return None


def sparing_loopback(variables: Mapping[str, str]) -> dict[str, str]:
    """A CLI's variables, so that it does not ask a proxy for the fleet's tools on this machine."""
    lowered = {name.lower(): value for name, value in variables.items() if value}
    exempt = lowered.get("no_proxy")
    if exempt == "*" or not lowered.keys() & {"http_proxy", "https_proxy", "all_proxy"}:
        return dict(variables)
    exempt = f"{exempt},{_LOOPBACK}" if exempt else _LOOPBACK
    return {**variables, "NO_PROXY": exempt, "no_proxy": exempt}


def _address(name: str, value: str) -> str:
    scheme, _, rest = value.rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme, scheme).lower()  # GNOME writes socks://
    try:
        proxy = urlsplit(f"{scheme}://{rest}")
        if scheme in _SCHEMES and proxy.hostname and proxy.port != 0:
            return proxy.geturl()
    except ValueError:
        pass
    # The value may hold a password, so it is not shown.
    raise UserError(f"{name} must read http://HOST:PORT or socks5://HOST:PORT.")
