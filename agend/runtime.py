"""Opens a home, connects its channels, and runs its fleet."""

import asyncio
import contextlib
import gc
import os
import signal
from collections.abc import Iterator, Mapping
from functools import partial
from importlib import import_module

import structlog

from adapters.redaction.redactor import Redactor, secrets_among
from adapters.transport import processes
from agend.app import App
from agend.background import Routine
from agend.channels.terminal.channel import TerminalChannel
from agend.channels.web.access import Access
from agend.channels.web.channel import Server, WebChannel
from agend.channels.web.tabs import Tabs
from agend.config import Config, environment
from agend.config.proxy import sparing_loopback
from agend.control.protocol import exclusive
from agend.errors import UserError
from agend.fleet.events import AgentsChanged, TurnBegan
from agend.home import Home
from agend.messaging.channel import Channel
from agend.wiring import FEATURES
from memory import integrity
from memory.db import Database

log = structlog.get_logger()


@contextlib.contextmanager
def open_fleet(home: Home, config: Config, *, standby: bool = False) -> Iterator[App]:
    """A fleet that is ready and not yet running. No other process can use its home meanwhile.

    With `standby`, Telegram is left alone.
    """
    with exclusive(home):
        own, shared, redact = _split_environment(home, config)
        with contextlib.closing(Database(home.database)) as db:
            env = shared | {processes.FLEET_MARK: str(home.root)}
            app = App(home, config, db, redact, env, withheld=own)
            if _can_serve_telegram(config, own):
                if standby:
                    app.chat.keep_for("telegram")
                else:
                    app.connect(_telegram(app, own))
            app.connect(TerminalChannel(db, app.messages, app.agents, app.server))
            app.connect(web_channel(app))
            for install in FEATURES:
                install(app)
            yield app


async def run(app: App, during: Routine | None = None) -> None:
    """Until SIGTERM, SIGINT or `agend stop`, or until `during` returns."""
    stop = asyncio.Event()
    app.server.requests["stop"] = lambda _: stop.set()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    end_strays = partial(processes.end_marked, processes.FLEET_MARK, str(app.home.root))
    await end_strays()  # those of a run that was killed, which may still hold its conversations
    if problem := integrity.inspect(app.db.path):
        raise problem
    try:
        await app.supervisor.start()
        async with app.server.serving(), asyncio.TaskGroup() as group:
            tasks: list[asyncio.Task[object]] = [group.create_task(app.db.watch())]
            tasks += (group.create_task(channel.run(app.router)) for channel in app.channels)
            if during:
                tasks.append(group.create_task(during()))
                tasks[-1].add_done_callback(lambda _: stop.set())
            gc.freeze()  # or each full collection would stall the fleet to search its imports
            log.info("fleet running", agents=len(app.agents))
            await stop.wait()
            for task in tasks:
                task.cancel()
    except* (UserError, integrity.StorageError) as errors:
        raise errors.exceptions[0] from None
    finally:
        await app.supervisor.stop()
        await end_strays()
        log.info("fleet stopped")


def require_token(home: Home, config: Config) -> None:
    """Say what is missing before any Telegram chat can be served."""
    variables = os.environ | environment(home, config.path)
    if config.channel is None or _can_serve_telegram(config, variables):
        return
    if not variables.get(name := config.channel.bot_token_env):
        raise UserError(
            f"The bot token is missing. Get one from @BotFather, and add the line {name}=TOKEN to "
            f"{home.env_file}, or run `agend init`."
        )
    raise UserError(f"{config.path}: fill in channel.group_id, or run `agend init`.")


def _can_serve_telegram(config: Config, variables: Mapping[str, str]) -> bool:
    return any(one.chat and variables.get(one.bot_token_env) for one in config.channels.values())


def _split_environment(
    home: Home, config: Config
) -> tuple[dict[str, str], dict[str, str], Redactor]:
    """AgEnD's own secrets, the variables that the CLIs get, and a redactor that knows both."""
    from_files = environment(home, config.path)
    variables = os.environ | from_files
    own = {name: variables[name] for name in config.secret_names if variables.get(name)}
    shared = {name: value for name, value in variables.items() if value not in own.values()}
    for name in variables.keys() - shared.keys():
        os.environ.pop(name, None)  # or a child such as git would inherit it
    keys = {name: value for name, value in shared.items() if name.endswith(("_KEY", "_TOKEN"))}
    return (
        own,
        sparing_loopback(shared),
        Redactor([*own.values(), *secrets_among(keys | from_files)]),
    )


def web_channel(app: App) -> WebChannel:
    async def build(access: Access, tabs: Tabs) -> Server:
        await asyncio.to_thread(import_module, "agend.console")  # its libraries take a while
        from agend import console

        return await console.build(app, access, tabs)

    channel = WebChannel(app.home, app.db, app.config, app.agents, app.restart, build)
    channel.install(app.server, app.bus)
    return channel


def _telegram(app: App, secrets: dict[str, str]) -> Channel:
    from agend.channels.telegram.channel import TelegramChannel  # late: its library is heavy
    from agend.channels.telegram.shared import Shared

    config, agents = app.config, app.agents
    shared = Shared(app.db, app.home, app.text, app.redact, agents.people, app.addressees, secrets)
    channel = TelegramChannel(shared, config.current, app.secrets.get, agents.channel_at)

    def reconfigure(_: AgentsChanged) -> None:
        # An agent that was removed keeps its topic until its last turn has been answered.
        instances = {name: agent.configured for name, agent in agents.items()}
        channel.configure(config.current.model_copy(update={"instances": instances}))

    app.bus.subscribe(AgentsChanged, reconfigure)
    app.bus.subscribe(TurnBegan, shared.followers.begin_turn)
    return channel
