"""The web console: what it costs unopened, how soon a page is served, and how live it is."""

import re
import sqlite3
import time
from collections import Counter
from contextlib import closing
from statistics import median

import httpx
import psutil
from playwright.sync_api import Page, sync_playwright

from adapters.scripted.script import Request, Shell, Step
from benchmarks.speed import history
from benchmarks.stage import UNSANDBOXED, report, stage, timed_turn
from memory.journal import EntryKind
from tests.support.console import Browser, link_in
from tests.support.fleet import FleetUnderTest

AGENTS, REQUESTS = 240, 20
LIBRARIES = {"starlette", "uvicorn", "jinja2"}
PAGES = {
    "Fleet": "",
    "Agent": "agents/agent0",
    "Knowledge": "knowledge",
    "Activity": "activity",
    "Activity, 30 days": "activity?days=30",
}

BUSY, TURNS, COMMANDS = 24, 4, 4
MARK = r"mark\d+x\d+"
# A mark is on screen once the frame that follows its arrival in the document has been painted.
OBSERVER = """(pattern) => {
  window.shown = {};
  const seen = new Set();
  new MutationObserver((changes) => {
    const nodes = changes.flatMap((c) => (c.type === "childList" ? [...c.addedNodes] : c.target));
    for (const [mark] of nodes.map((node) => node.textContent).join(" ").matchAll(pattern)) {
      if (seen.has(mark)) continue;
      seen.add(mark);
      requestAnimationFrame(() => setTimeout(() => (shown[mark] = Date.now() / 1000)));
    }
  }).observe(document.body, { childList: true, characterData: true, subtree: true });
}"""


def console_pages() -> None:
    with stage() as fleet:
        agents = {f"agent{n}": {"working_directory": str(fleet.root)} for n in range(AGENTS - 2)}
        agents |= {"web": {"backend": "claude-code"}, "api": {}}
        fleet.configure(UNSANDBOXED | {"cost_guard": {"daily_limit_usd": 50}}, **agents)
        history.write(fleet.home, list(agents))
        fleet.env["PYTHONPROFILEIMPORTTIME"] = "1"  # the fleet's output then names each module
        fleet.start()
        del fleet.env["PYTHONPROFILEIMPORTTIME"]
        for agent in ("web", "api"):  # so that all that a turn imports is there
            timed_turn(fleet, agent)
        report("Console, never opened", _footprint(fleet))
        with httpx.Client(trust_env=False) as http:
            entered = http.get(link_in(fleet.agend("web", "--no-open").stdout))
            http.base_url = entered.url.join(entered.headers["location"])
            for title, address in PAGES.items():
                first, *later = (http.get(address).raise_for_status() for _ in range(1 + REQUESTS))
                times = _spread([response.elapsed.total_seconds() for response in later])
                opening = f"first {1000 * first.elapsed.total_seconds():.0f} ms"
                result = f"{opening}; then {times}; {len(first.content) / 1000:.0f} kB"
                report(f"Console, {AGENTS} agents, {history.MESSAGES:,} messages: {title}", result)
        report("Console, after those pages", _footprint(fleet))


def _footprint(fleet: FleetUnderTest) -> str:
    process = psutil.Process(fleet.process.pid)
    ports = sum(one.status == psutil.CONN_LISTEN for one in process.net_connections())
    imported = re.findall(r"^import time:.*\| +(\w+)$", fleet.output, re.MULTILINE)
    libraries = ", ".join(sorted(LIBRARIES.intersection(imported))) or "none"
    memory = process.memory_info().rss / 1e6
    return f"listening ports: {ports}; web libraries: {libraries}; {memory:.0f} MB RSS"


class Script:
    """Each command and each answer has a mark of its own."""

    def __init__(self, fleet: FleetUnderTest) -> None:
        self.answered: dict[str, float] = {}
        self._fleet = fleet
        self._steps: Counter[int] = Counter()

    def __call__(self, request: Request) -> Step:
        if self._fleet.is_background(request):
            return self._fleet.background(request)
        number = int(re.findall(r"Job (\d+)\.", request.text)[0])
        self._steps[number] += 1
        mark = f"mark{number}x{self._steps[number]}"
        if self._steps[number] % (COMMANDS + 1):
            # The Fleet page names only a command's program, so the mark poses as one.
            return Shell(f"{mark} 2>/dev/null; sleep {1 + number / BUSY:.2f}")
        self.answered[mark] = time.time()
        return f"Finished {mark}."


def console_events() -> None:
    """Both pages are open throughout. The Agent page shows the quickest agent."""
    names = [f"agent{n}" for n in range(BUSY)]
    with stage() as fleet, sync_playwright() as playwright, closing(Browser(playwright)) as browser:
        fleet.start(UNSANDBOXED, **{name: {} for name in names})
        for name in names:
            timed_turn(fleet, name)
        pages = {"Fleet": browser.enter(fleet), "Agent": browser.enter(fleet, names[0])}
        for page in pages.values():
            page.evaluate(f"({OBSERVER})(/{MARK}/g)")
        fleet.model.script = script = Script(fleet)
        for turn in range(1, TURNS + 1):
            for number, name in enumerate(names):
                fleet.say(name, f"Job {number}.")
            for number, name in enumerate(names):
                fleet.expect(name, f"Finished mark{number}x{turn * (COMMANDS + 1)}.")
            time.sleep(1)  # or the next turn would take the place of the last answer
        events = {"a command, from being stored": _commands(fleet)}
        events["an answer, from the model"] = script.answered
        for title, page in pages.items():
            for kind, times in events.items():
                own = {m: at for m, at in times.items() if title == "Fleet" or "mark0x" in m}
                report(f"Console, {BUSY} busy agents, {title} page: {kind}", _delays(page, own))


def _commands(fleet: FleetUnderTest) -> dict[str, float]:
    with closing(sqlite3.connect(fleet.home / "state.db")) as db:
        calls = db.execute("SELECT text, at FROM journal WHERE kind = ?", (EntryKind.TOOL_CALL,))
        return {re.findall(MARK, text)[0]: at for text, at in calls}


def _delays(page: Page, events: dict[str, float]) -> str:
    shown = page.evaluate("shown")
    delays = [shown[mark] - at for mark, at in events.items() if mark in shown]
    return f"{_spread(delays) if delays else 'never'}; {len(delays)} of {len(events)} shown"


def _spread(seconds: list[float]) -> str:
    return f"median {1000 * median(seconds):.0f} ms, worst {1000 * max(seconds):.0f} ms"
