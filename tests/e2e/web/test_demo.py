"""`agend demo --web`."""

import re
import shlex

import httpx

from tests.support.clis import AGEND
from tests.support.console import Document
from tests.support.terminal import Terminal


def test_the_busy_demo_opens_their_browser_fills_its_pages_and_leaves_nothing(fleet):
    (scratch := fleet.root / "tmp").mkdir()
    opened, opener = fleet.root / "opened", fleet.root / "opener"
    opener.write_text(f'#!/bin/sh\necho "$HOME $1" > {shlex.quote(str(opened))}\n')
    opener.chmod(0o700)
    env = fleet.env | {"TMPDIR": str(scratch), "BROWSER": str(opener)}

    with Terminal([AGEND, "demo", "--web"], env) as terminal, httpx.Client() as browser:
        terminal.expect("invented")
        link = terminal.expect(re.compile(r"(http://\S+)/enter\S+(?=\s)"))
        root = link[1] + browser.get(link[0]).headers["location"]

        def shows(page, *words):
            text = Document(browser.get(root + page).text).text
            return all(one in text for one in words)

        fleet.wait_for(lambda: shows("", "Allow once", "which one wins?"), timeout=120)
        assert shows("agents/storefront", "The dark theme is in.", "3 files")
        assert shows("knowledge", "Never push to the remote.")
        assert shows("activity", "Nightly reindex", "Cut release 2.4")
        terminal.type("\x03")
        assert terminal.process.wait(30) == 0

    assert opened.read_text().split() == [env["HOME"], link[0]]
    assert list(scratch.iterdir()) == []
    assert fleet.model.requests == []
