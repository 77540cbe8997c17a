"""The web console, for a test: over HTTP on the in-memory fleet, or in Chromium on a real one.

async def test_it_shows(fleet, console):
    await console.say("/memory add Use tabs")
    assert "Use tabs" in await console.text("knowledge")

def test_it_answers(fleet, browser):
    fleet.start(web={})
    page = browser.enter(fleet, "web")
"""

import asyncio
import itertools
import json
import re
import shutil
from contextlib import asynccontextmanager, suppress
from html.parser import HTMLParser
from types import SimpleNamespace

import httpx

from agend.runtime import web_channel

CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
PATIENCE_MS = 60_000


class Document(HTMLParser):
    """A page's words, and its elements as (tag, attributes, words)."""

    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self._words, self._open = html, [], [], []
        self.feed(html)

    @property
    def text(self):
        return " ".join(" ".join(self._words).split())

    def buttons(self, label):
        found = ((tag, fields, "".join(words).strip()) for tag, fields, words in self.elements)
        return [fields for tag, fields, words in found if (tag, words) == ("button", label)]

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs), []))
        self._open = self.elements[-1][2]

    def handle_endtag(self, tag):
        self._open = []

    def handle_data(self, data):
        self._words.append(data)
        self._open.append(data)


class Console:
    """A signed-in client. Addresses are relative to the console's root."""

    def __init__(self, fleet):
        self.fleet, self.channel = fleet, web_channel(fleet.app)
        self._ids = itertools.count()
        fleet.app.connect(self.channel)

    @asynccontextmanager
    async def opened(self):
        running = asyncio.create_task(self.channel.run(self.fleet.app.router))
        try:
            link = await self.link()
            self.origin = link.partition("/enter")[0]
            async with client(Origin=self.origin) as http:
                self.http = http
                http.base_url = self.origin + (await http.get(link)).headers["location"]
                yield self
        finally:
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

    async def link(self, **params):
        replies = []
        await self.fleet.app.server.streams["web"](params, SimpleNamespace(send=replies.append))
        return replies[0]["links"][0]

    async def page(self, address=""):
        response = await self.http.get(address)
        assert response.status_code == 200, response.text
        return Document(response.text)

    async def text(self, address=""):
        return (await self.page(address)).text

    async def post(self, address, **fields):
        response = await self.http.post(address, json=fields)
        assert response.status_code == 200, response.text
        return response.json()["toast"]

    async def say(self, text, thread="", **fields):
        await self.post("say", id=str(next(self._ids)), thread=thread, text=text, **fields)

    async def click(self, button, *args, thread="", **fields):
        """Do what the page's script does with one of `Document.buttons`. Returns the toast."""
        if "data-tap" in button:
            return await self.post("tap", token=button["data-tap"], **fields)
        if "data-press" in button:
            action = json.loads(button["data-press"])
            return await self.post("press", thread=thread, **action, **fields)
        return await self.say(" ".join([button["data-command"], *args]), thread, **fields)

    @asynccontextmanager
    async def stream(self, address=""):
        """The page's events, each as a dict."""
        headers = {"Accept": "text/event-stream"}
        async with self.http.stream("GET", address, headers=headers) as response:
            assert response.status_code == 200
            lines = response.aiter_lines()
            yield (json.loads(line.removeprefix("data: ")) async for line in lines if line)


class Browser:
    """`problems` gathers script errors, broken policies, and requests to any other host."""

    def __init__(self, playwright):
        program = next(filter(None, map(shutil.which, CHROMIUMS)), None)
        self._chromium = playwright.chromium.launch(executable_path=program)
        self.problems = []

    def new_page(self, width=1280, height=800, **options):
        context = self._chromium.new_context(viewport={"width": width, "height": height}, **options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: self.problems.append(str(error.error)))
        context.on("console", self._note_policy)
        context.on("request", self._note_host)
        return context.new_page()

    def enter(self, fleet, *agent, **options):
        """As `agend web [AGENT]` would."""
        page = self.new_page(**options)
        page.goto(link_in(fleet.agend("web", "--no-open", *agent).stdout))
        wait_until_live(page)
        return page

    def close(self):
        self._chromium.close()

    def _note_policy(self, message):
        if "Content Security Policy" in message.text:
            self.problems.append(message.text)

    def _note_host(self, request):
        if not request.url.startswith(("http://127.0.0.1:", "http://localhost:")):
            self.problems.append(request.url)


def client(**headers):
    """It speaks no TLS, and loading certificates is slow."""
    return httpx.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60)


def link_in(output):
    return re.search(r"http://\S+", output)[0]


def wait_until_live(page):
    page.locator("body[data-connection=live]").wait_for()


def overflows(page):
    """Whether it can be scrolled sideways."""
    is_wider = "(one) => one.scrollWidth > one.clientWidth"
    return any(one.evaluate(is_wider) for one in page.locator("html, main, #scroller").all())
