"""Logging is global to a process, so each test configures it in a process of its own."""

import json
import stat
import subprocess
import sys

import pytest

from agend.home import Home

SECRET = 'open "sesame" 42'
PRELUDE = f"""
import asyncio, logging, resource, threading, warnings, structlog
from adapters.redaction.redactor import Redactor
from agend import log as module
from agend.home import Home
SECRET, home, log = {SECRET!r}, Home.from_environment(), structlog.get_logger()
def configure(console=False):
    module.configure(home, Redactor([SECRET]), console=console)
"""


def run(home, code):
    command = [sys.executable, "-c", PRELUDE + code]
    env = {"AGEND_HOME": str(home.root), "LANG": "C.UTF-8"}
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    code = """
configure()
configure(console=True)
log.debug("too fine")
log.info("turn ended", agent="助手", n=3, said=[{"a": SECRET}], password="swordfish", level="x")
log.info("long", text="x" * 7995 + SECRET + "y" * 20000)
log.info("odd \\x1b[2J \\ud83d")
logging.getLogger("httpx").info("HTTP Request: POST")
logging.getLogger("telegram.Bot").warning("refused %s", SECRET)
logging.getLogger("other").error("bad format %d", SECRET)
warnings.warn(SECRET)
def fail():
    raise ValueError(SECRET)
try:
    fail()
except ValueError:
    log.exception("caught")
thread = threading.Thread(target=fail)
thread.start()
thread.join()
async def main():
    asyncio.get_running_loop().call_soon(fail)
    await asyncio.sleep(0)
asyncio.run(main())
fail()
"""
    console = run(home, code).stderr
    return home, [json.loads(line) for line in home.log.read_text().splitlines()], console


def test_the_file_is_private_and_has_json_lines(logged):
    home, entries, _ = logged
    assert stat.S_IMODE(home.log.stat().st_mode) == 0o600
    expected = {"level": "info", "event": "turn ended", "agent": "助手", "n": 3}
    assert entries[0].items() >= expected.items()


def test_the_console_has_readable_lines_that_cannot_act_on_the_terminal(logged):
    _, _, console = logged
    assert console.count("info    [助手] turn ended n=3") == 1
    assert "odd \\x1b[2J" in console


def test_libraries_warnings_and_uncaught_exceptions_are_logged(logged):
    _, entries, _ = logged
    assert {"telegram.Bot", "py.warnings", "asyncio"} <= {entry["logger"] for entry in entries}
    traces = [entry["exception"] for entry in entries if "exception" in entry]
    assert [trace.splitlines()[-1] for trace in traces] == ["ValueError: [redacted]"] * 4


def test_no_secret_request_line_or_debug_line_gets_out(logged):
    home, _, console = logged
    for unwanted in ("sesame", "xopen", "swordfish", "HTTP Request", "too fine"):
        assert unwanted not in home.log.read_text() + console


def test_rotation_keeps_a_few_private_files(tmp_path):
    home = Home(tmp_path)
    run(home, "module.MAX_FILE_BYTES = 500\nconfigure()\nfor n in range(99): log.info('x', n=n)")
    assert [stat.S_IMODE(it.stat().st_mode) for it in home.log.parent.iterdir()] == [0o600] * 4
    assert json.loads(home.log.read_text().splitlines()[-1])["n"] == 98


def test_a_full_disk_is_mentioned_once_and_logging_resumes_after_it(tmp_path):
    home = Home(tmp_path)
    code = """
configure()
usual = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (150, usual[1]))
for n in range(50):
    log.info("no room")
resource.setrlimit(resource.RLIMIT_FSIZE, usual)
log.info("room again")
"""
    result = run(home, code)
    assert (result.returncode, result.stderr) == (0, f"Cannot write {home.log}: File too large.\n")
    assert json.loads(home.log.read_text().splitlines()[-1])["event"] == "room again"
