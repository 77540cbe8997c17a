"""Runs the busy fleet in a temporary home."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable

from agend import log, runtime
from agend.config import load, set_values
from agend.demo.busy import history
from agend.demo.busy.director import Director
from agend.demo.busy.model import BusyModel
from agend.demo.busy.scenes import FOLDER, read_parts
from agend.demo.offline import environment_of, git, offline_home
from agend.fleet.events import TurnBegan
from agend.home import Home
from memory.files import write_atomically


def run(locale: str, time_zone: str, show_link: Callable[[Home], Awaitable[None]]) -> None:
    """Until Ctrl-C."""
    parts = read_parts()
    model, theirs = BusyModel(parts), dict(os.environ)

    async def perform() -> None:
        # A closed terminal must not leave it running, where a real fleet would only reload.
        asyncio.get_running_loop().add_signal_handler(
            signal.SIGHUP, signal.raise_signal, signal.SIGTERM
        )
        # It is their browser, on their screen and with their profile.
        with environment_of(theirs | {"AGEND_HOME": str(home.root)}):
            await show_link(home)
        await Director(fleet, parts).run()

    with offline_home(keeps_requests=False) as (home, server):
        server.script = model
        write_atomically(home.config, (FOLDER / "fleet.yaml").read_bytes())
        zone = ("defaults", "scheduler", "default_timezone")
        set_values(home.config, {("defaults", "locale"): locale, zone: time_zone})
        for name, part in parts.items():
            part.lay_out(home.workspace(name))
            for command in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
                git("-C", home.workspace(name), *command)
        with runtime.open_fleet(home, load(home.config, home)) as fleet:
            log.configure(home, fleet.redact, console=False)
            fleet.bus.subscribe(TurnBegan, model.begin)
            history.invent(fleet)
            asyncio.run(runtime.run(fleet, perform))
