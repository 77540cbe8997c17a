"""The hosts here have no address, so only the proxy can reach them."""

import socket
from urllib.parse import urlsplit

import httpx
import pytest

from agend.config import set_env, values
from agend.config.proxy import proxy_for, sparing_loopback
from agend.errors import UserError
from agend.services import transport
from tests.support.proxy import LoopbackProxy
from tests.support.telegram import GROUP, OWNER, TOKEN
from tests.support.telegram_channel import WEB, Bridge

ROOT = "http://telegram.invalid"
either_kind = pytest.mark.parametrize("scheme", ["http", "socks5"])


@pytest.fixture
def proxy(telegram, home, monkeypatch):
    def only_loopback(host, *arguments, resolve=socket.getaddrinfo, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), "the proxy was passed by"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setattr(values, "TELEGRAM_API_ROOT", ROOT)
    port = urlsplit(telegram.url).port
    with LoopbackProxy({"telegram.invalid": port, "speech.invalid": port}) as server:
        yield server


@either_kind
def test_init_and_doctor_use_the_proxy_in_env(
    agend, configure, home, proxy, telegram, tmp_path, scheme
):
    home.create()
    set_env(home.env_file, "ALL_PROXY", f"{scheme}://{proxy.address}")
    result = agend(
        *("init", "--token", TOKEN, "--group-id", GROUP, "--owner", OWNER, "--no-start"),
        *("--backend", "codex", "--project", tmp_path, "--telegram-api-root", ROOT),
    )
    assert result.status == 0, result.text
    telegram.url = ROOT
    configure()
    assert "@agend_test_bot" in agend("doctor").text

    set_env(home.env_file, "ALL_PROXY", "socks4://me:hunter2@127.0.0.1:1")
    report = agend("doctor").text
    assert "ALL_PROXY must read" in report
    assert "hunter2" not in report


@either_kind
async def test_the_channel_and_transcription_use_the_proxy_in_env(
    proxy, telegram, db, tmp_path, scheme
):
    bridge = Bridge(telegram, db, tmp_path)
    set_env(bridge.home.env_file, "HTTP_PROXY", f"{scheme}://{proxy.address}")
    bridge.settings["channel"]["telegram_api_root"] = ROOT
    bridge.settings["stt"] = {"base_url": "http://speech.invalid/v1"}
    bridge.start()
    try:
        telegram.say("a photo", WEB, photo=b"pixels")
        telegram.say("", WEB, voice=b"audio")
        await telegram.aio.expect("transcribed (HTTP 4", WEB)  # Telegram's stand-in answered it
    finally:
        await bridge.stop()
    assert bridge.fleet.received[0].images[0].read_bytes() == b"pixels"
    assert set(proxy.asked) == {"telegram.invalid", "speech.invalid"}


async def test_a_socks_proxy_that_falls_silent_is_given_up(proxy, monkeypatch):
    monkeypatch.setattr(transport, "SOCKS_HANDSHAKE_SECONDS", 0.01)
    url, variables = "http://silent.invalid", {"ALL_PROXY": f"socks5://{proxy.address}"}
    async with httpx.AsyncClient(transport=transport.transport_to(url, variables)) as client:
        with pytest.raises(httpx.ProxyError, match="SOCKS5"):
            await client.get(url)


@pytest.mark.parametrize(
    ("url", "variables", "expected"),
    [
        ("https://a.invalid", {}, "http://shell:1"),
        ("https://a.invalid", {"HTTPS_PROXY": "own:2"}, "http://own:2"),
        ("https://a.invalid", {"all_proxy": "socks://own:2/"}, "socks5://own:2/"),
        ("https://a.invalid", {"HTTPS_PROXY": ""}, None),
        ("https://x.a.invalid", {"NO_PROXY": "b.invalid, .a.invalid"}, None),
        ("http://a.invalid", {}, None),
        ("https://localhost:8000", {}, None),
        ("http://127.0.0.2:8081", {"ALL_PROXY": "socks4://unusable"}, None),
        ("http://[::1]:8081", {"ALL_PROXY": "own:2"}, None),
    ],
)
def test_which_proxy_is_chosen(home, monkeypatch, url, variables, expected):
    monkeypatch.setenv("https_proxy", "http://shell:1")
    assert proxy_for(url, variables) == expected


@pytest.mark.parametrize("value", ["ftp://own:2", "http://", "own:port", "http://[own"])
def test_an_unusable_proxy_is_named(value):
    with pytest.raises(UserError, match="HTTPS_PROXY must read"):
        proxy_for("https://a.invalid", {"HTTPS_PROXY": value, "NO_PROXY": ""})


def test_the_clis_are_told_to_reach_this_machine_directly():
    assert sparing_loopback({"PATH": "/bin"}) == {"PATH": "/bin"}
    spared = sparing_loopback({"HTTP_PROXY": "own:2", "no_proxy": "corp"})
    assert spared["NO_PROXY"] == spared["no_proxy"] == "corp,localhost,127.0.0.1,::1"
