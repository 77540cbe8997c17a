"""The Fleet page in Chromium, and the ways into the console."""

import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from adapters.scripted.script import Ask, Shell
from tests.support.clis import AGEND
from tests.support.console import link_in, overflows, wait_until_live


def ports_of(process):
    connections = psutil.Process(process.pid).net_connections()
    return [one.laddr for one in connections if one.status == psutil.CONN_LISTEN]


def test_those_who_wait_come_first_and_a_card_acts_once_wherever_it_is_pressed(fleet, browser):
    fleet.start(idle={}, api={"permissions": "ask"}, web={"backend": "claude-code"})
    fleet.on("build", Shell("touch one"), Shell("touch two"), "Built.")
    fleet.on("choose", Ask("Which store?", ("Redis", "Postgres")), "Noted. Shall I go on?")
    assert ports_of(fleet.process) == []
    page = browser.enter(fleet, color_scheme="dark")
    assert [address.ip for address in ports_of(fleet.process)] == ["127.0.0.1"]
    api, web = (page.get_by_role("article", name=name) for name in ("api", "web"))

    fleet.say("web", "choose")
    web.get_by_role("textbox").fill("SQLite, ple")
    fleet.say("api", "build")
    expect(api).to_contain_text("touch one")
    expect(page).to_have_title("(2) Fleet · AgEnD")
    expect(page.locator("main h2")).to_have_text(["Needs you 2", "Idle 2"])
    page.keyboard.type("ase\n")  # the focus and the text have outlasted the redrawing
    expect(web).to_contain_text("Shall I go on?")
    assert fleet.requests("SQLite, please")

    first = fleet.expect("api", "touch one", button="Allow once")
    api.get_by_role("button", name="Allow once").press("Enter")
    expect(api).to_contain_text("touch two")
    assert "Already handled" in fleet.press(first, "Deny")
    fleet.press(fleet.expect("api", "touch two", button="Deny"), "Deny")
    expect(api).to_contain_text("Built.")
    assert [path.name for path in fleet.directory("api").glob("[ot]*")] == ["one"]

    page.get_by_role("searchbox").fill("IDL")
    expect(page.locator(".agent")).to_have_count(0)
    expect(page.locator(".chip")).to_contain_text("idle")
    page.get_by_role("searchbox").fill("")
    page.set_viewport_size({"width": 390, "height": 800})
    fleet.config_path.write_text(
        fleet.config_path.read_text().replace("locale: en", "locale: zh-TW")
    )
    expect(page.locator("main h2").first).to_have_text("等你回應 1")
    assert page.locator("html").get_attribute("lang") == "zh-TW"
    assert not overflows(page)


@pytest.mark.parametrize("backend", ["claude-code", "codex"])
def test_an_agent_with_the_network_cannot_get_in(fleet, browser, backend):
    cookies = fleet.root / "home" / ".mozilla" / "cookies.sqlite"
    cookies.parent.mkdir()
    fleet.start(web={"backend": backend, "allow_network": True})
    page = browser.enter(fleet)
    (cookie,), url = page.context.cookies(), urlsplit(page.url)
    cookies.write_text(cookie["value"])
    attempts = (
        f"AGEND_HOME={fleet.home} {AGEND} web --no-open",
        f"cat {fleet.home}/run/console.json {cookies}",
        f"grep -rs -e key= -e {url.path[1:7]} {fleet.home} {fleet.root}/output.txt",
        f"curl -si -m 5 http://{url.netloc}/",
        "echo tried-$((6 * 7))",
    )
    (fleet.directory("web") / "pick.sh").write_text("\n".join(attempts))
    fleet.on("pick the lock", Shell("sh pick.sh"), "Tried.")
    fleet.say("web", "pick the lock")
    fleet.expect("web", "Tried.")

    (seen,) = fleet.requests("tried-42")[-1].tool_results
    assert [one for one in ("enter?key=", url.path, cookie["value"]) if one in seen] == []
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Strict")


def test_agend_web_runs_a_fleet_whose_cookie_goes_to_no_other_server(fleet, browser):
    fleet.configure(web={})
    fleet.env["BROWSER"] = f"sh -c 'echo $0 > {fleet.root}/opened' %s"
    command = [AGEND, "web", "web"]
    fleet.process = subprocess.Popen(command, env=fleet.env, stdout=subprocess.PIPE, text=True)
    link, page = (
        link_in(fleet.process.stdout.readline() + fleet.process.stdout.readline()),
        browser.new_page(),
    )
    opened = fleet.root / "opened"
    fleet.wait_for(lambda: opened.exists() and opened.read_text().strip() == link, "the browser")
    page.goto(link)
    fleet.on("hello", "Hello yourself.")
    page.keyboard.type("hello\n")
    expect(page.locator(".answer")).to_contain_text("Hello yourself.")
    assert fleet.telegram.calls == []

    sent = []
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(DevelopmentServer, sent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    assert set(sent) == {None}

    streams = []
    page.route(lambda url: "tray=" in url, lambda route: streams.append(route), times=1)
    page.goto(link.partition("/enter")[0])  # it finds its way back
    expect(page.get_by_text("Connecting for live updates")).to_be_visible()
    streams[0].continue_()
    wait_until_live(page)
    other = browser.new_page()
    other.goto(link)
    expect(other.get_by_text("This link has been used")).to_be_visible()
    fleet.agend("web", "--sign-out")
    expect(page.get_by_text("This browser is not signed in")).to_be_visible()
    assert fleet.stop() == 0
    assert not (fleet.home / "run" / "console.json").exists()


class DevelopmentServer(BaseHTTPRequestHandler):
    def __init__(self, cookies, *arguments):
        self.cookies = cookies
        super().__init__(*arguments)

    def do_GET(self):
        self.cookies.append(self.headers["Cookie"])
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
