"""Who gets into the console, and for how long."""

import asyncio
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pytest

from agend.channels.web import access as limits
from agend.channels.web.access import Access
from agend.config import ConfigError
from agend.errors import UserError
from tests.support.console import Console, client

TUNNEL = "https://desk.example.ts.net"


@pytest.fixture
async def stranger():
    async with client() as http:
        yield http


@pytest.fixture
def taken_port():
    with socket.create_server(("127.0.0.1", 0)) as other:
        yield other.getsockname()[1]


def opened(tmp_path, clock):
    access = Access(tmp_path / "console.json", lambda: clock[0])
    access.open(20_000)
    return access


def test_a_link_works_once_and_expires_and_so_does_its_cookie(tmp_path):
    access = opened(tmp_path, clock := [0])
    early, late = access.new_link("activity"), access.new_link()
    secret, path = access.exchange(early)
    assert (path, access.exchange(early)) == (f"{access.root}activity", None)
    clock[0] = limits.LINK_SECONDS
    assert (access.exchange(late), access.admits(secret)) == (None, True)
    assert not any(map(access.admits, ["", early, secret[:-1], "\ud800"]))
    clock[0] = limits.SESSION_SECONDS
    assert not access.admits(secret)


def test_a_cookie_outlasts_a_crash_but_not_a_change_of_port(tmp_path):
    access = opened(tmp_path, [0])
    secret, _ = access.exchange(access.new_link())
    assert secret not in (tmp_path / "console.json").read_text()
    again = opened(tmp_path, [0])
    assert (again.admits(secret), again.root) == (True, access.root)
    again.open(20_001)
    assert not again.admits(secret)
    assert again.root != access.root


def test_a_damaged_file_costs_only_a_new_link(tmp_path):
    (tmp_path / "console.json").write_bytes(b'{"port": \xff')
    access = opened(tmp_path, [0])
    assert access.exchange(access.new_link())


async def test_looking_at_a_link_does_not_use_it_up(console, stranger):
    link = await console.link(agent="WEB")
    assert (await stranger.head(link)).status_code == 401
    response = await stranger.get(link)
    assert response.headers["location"] == f"{console.http.base_url.path}agents/web"
    assert {"HttpOnly", "SameSite=strict", f"Path={console.http.base_url.path}"} <= set(
        response.headers["set-cookie"].split("; ")
    )
    assert "has been used" in (await stranger.get(link)).text


async def test_without_the_cookie_nothing_is_shown_or_done(fleet, console, stranger):
    root, headers = str(console.http.base_url), {"Origin": console.origin}
    said = {"id": "1", "thread": "web", "text": "hello"}
    responses = [
        *[await stranger.get(root + page) for page in ("", "agents/web", "files/1/0", "nowhere")],
        await stranger.get(root, headers={"Accept": "text/event-stream"}),
        await stranger.get(root, headers={"Cookie": "agend=guess"}),
        await stranger.get(console.origin),
        *[await stranger.post(root + to, json=said, headers=headers) for to in ("say", "upload")],
    ]
    assert {response.status_code for response in responses} == {401}
    assert not any(console.http.base_url.path in response.text for response in responses)
    assert (fleet.queued("web"), fleet.prompts()) == ([], [])


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "evil.example", 421),
        ("Host", "127.0.0.1.evil.example", 421),
        ("Host", "localhost:80@evil.example", 421),
        ("Origin", "https://evil.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("Origin", "", 403),
    ],
)
async def test_another_host_or_origin_is_refused(fleet, console, header, value, status):
    said = {"id": "1", "thread": "web", "text": "hello"}
    response = await console.http.post("say", json=said, headers={header: value})
    await fleet.idle()
    assert (response.status_code, fleet.prompts()) == (status, [])
    assert "default-src 'none'" in response.headers["content-security-policy"]


async def test_a_tunnel_has_its_own_port_or_a_name_that_fleet_yaml_gives(fleet, console, stranger):
    async def status(host, origin):
        headers = {"Host": host, "Origin": origin}
        return (await console.http.post("tap", json={"token": ""}, headers=headers)).status_code

    assert await status("localhost:9000", "http://localhost:9000") == 200
    assert await status("desk.example.ts.net", TUNNEL) == 421
    fleet.configure(top={"web": {"url": "https://Desk.example.ts.net:443/"}})
    assert await status("desk.example.ts.net", TUNNEL) == 200
    assert await status("desk.example.ts.net", "http://desk.example.ts.net") == 403
    entered = await stranger.get(await console.link(), headers={"Host": "desk.example.ts.net"})
    assert "; Secure" in entered.headers["set-cookie"]


async def test_signing_out_ends_an_open_stream(fleet, console):
    async with console.stream() as events:
        await anext(events)
        fleet.request("sign_out")
        console.channel.tabs.refresh()
        assert [event async for event in events if event["parts"]] == []
    assert (await console.http.get("")).status_code == 401


async def test_web_enabled_opens_and_closes_it_at_a_reload(fleet, stranger):
    channel = Console(fleet).channel
    await fleet.start()
    running = asyncio.create_task(channel.run(fleet.app.router))
    await asyncio.sleep(0)
    assert channel.access.opened is None
    fleet.configure(top={"web": {"enabled": True}})
    address = f"http://127.0.0.1:{(await fleet.until(lambda: channel.access.opened)).port}"
    assert (await stranger.get(address)).status_code == 401
    fleet.configure(top={"web": "off"})
    await fleet.until(lambda: not channel.access.opened)
    running.cancel()
    await asyncio.wait([running])
    with pytest.raises(httpx.TransportError):
        await stranger.get(address)


@pytest.mark.parametrize("restarts", [False, True])
async def test_cookies_end_with_the_fleet_unless_it_restarts(fleet, restarts):
    await fleet.start()
    async with Console(fleet).opened():
        if restarts:
            fleet.app.restart.set()
    assert (fleet.home.run / "console.json").exists() == restarts


async def test_a_port_that_is_taken_is_named_and_the_fleet_goes_on(fleet, taken_port):
    fleet.configure(top={"web": {"enabled": True, "port": taken_port}})
    console = Console(fleet)
    await fleet.start()
    running = asyncio.create_task(console.channel.run(fleet.app.router))
    (issue,) = await fleet.until(fleet.app.health.issues)
    assert f"port {taken_port}: Address already in use" in issue.reason
    with pytest.raises(UserError, match="already in use"):
        await console.link()
    assert not running.done()
    running.cancel()
    await asyncio.wait([running])


async def test_the_fleet_outlasts_a_console_that_fails_to_start(fleet, crashes):
    async def build(*_):
        raise ImportError("starlette")

    fleet.configure(top={"web": True})
    (channel := Console(fleet).channel).build = build
    running = asyncio.create_task(channel.run(fleet.app.router))
    (issue,) = await fleet.until(fleet.app.health.issues)
    assert ("failed to start" in issue.reason, running.done()) == (True, False)
    running.cancel()
    crashes.clear()


async def test_whoever_took_its_port_has_learnt_nothing_of_use(fleet, taken_port):
    earlier = Access(fleet.home.run / "console.json")
    earlier.open(taken_port)
    secret, _ = earlier.exchange(earlier.new_link())
    await fleet.start()
    async with Console(fleet).opened() as console:
        assert urlsplit(console.origin).port != taken_port
        assert not console.channel.access.admits(secret)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"port": 70_000}, "web.port"),
        ({"port": True}, "must be a number"),
        ({"url": "desk.ts.net"}, "starts with https://"),
        ({"url": f"{TUNNEL}/agend"}, "no path"),
        ({"enabled": "maybe"}, "web.enabled"),
    ],
)
async def test_a_bad_setting_is_refused_with_its_cause(fleet, settings, cause):
    with pytest.raises(ConfigError, match=cause):
        fleet.configure(top={"web": settings})


def test_a_fleet_imports_no_server_until_the_console_is_opened():
    code = "import sys, agend.runtime; print({'starlette', 'uvicorn', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
