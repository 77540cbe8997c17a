"""`agend init` on a fleet that has no Telegram: it gains a bot, and nothing else changes."""

from contextlib import ExitStack
from pathlib import Path

import click
import yaml

from agend.config import Config, ConfigError, load, set_values
from agend.config.document import Key
from agend.control import protocol
from agend.errors import UserError
from agend.home import Home
from agend.setup import pairing
from agend.setup.findings import ok, show
from agend.setup.first_fleet import BotChat
from agend.setup.questions import Flags
from memory.files import write_atomically


def add_bot(home: Home, path: Path, flags: Flags, *, is_running: bool) -> BotChat | None:
    """Writes nothing until the last answer, and nothing at all if they give no token."""
    _without_a_bot(home, path, flags)
    if flags.for_a_new_fleet:
        raise UserError(
            f"{path} exists, so this only adds a bot. "
            f"Leave out {flags.for_a_new_fleet}, and change those settings in the file."
        )
    with ExitStack() as stack:
        if not is_running:  # a fleet on another file may be reading this bot's messages
            stack.enter_context(protocol.exclusive(home))
        click.echo(f"The fleet in {path} has no bot. This adds one, and keeps all the rest.\n")
        if not (bot := pairing.connect(stack, home, path, flags)):
            return None
        chat = pairing.pair(bot, flags)
        config = _without_a_bot(home, path, flags)  # pairing can take minutes
        bot.save_token(home)
        _change(home, path, _additions(config, chat))
    show(ok("Configuration", f"the bot is added to {path}"))
    return chat


def _without_a_bot(home: Home, path: Path, flags: Flags) -> Config:
    try:
        config = load(path, home)
    except ConfigError as error:
        raise UserError(f"{error}\nCorrect the file, which is never overwritten.") from None
    if flags.no_telegram or config.channels or not config.instances:
        raise UserError(
            f"{path} exists, and is never overwritten. "
            "Run `agend start` to use it, or move it away to begin again."
        )
    return config


def _change(home: Home, path: Path, changes: dict[Key, object]) -> None:
    """Some keys, such as `channel_id`, are only checked once there is a channel."""
    before = path.read_bytes()
    set_values(path, changes)
    try:
        load(path, home)
    except ConfigError as error:
        write_atomically(path, before)
        raise UserError(f"No bot was added, as this would then be wrong: {error}") from None


def _additions(config: Config, chat: BotChat) -> dict[Key, object]:
    additions: dict[Key, object] = {}
    has_dispatcher = any(agent.general_topic for agent in config.instances.values())
    is_name_taken = "general" in {*config.instances, *config.reviewers, *config.unusable}
    if not (chat.is_private or has_dispatcher or is_name_taken):  # then the loader finds one
        additions["instances", "general"] = {"general_topic": True}
    return additions | {("channel",): yaml.safe_load(chat.to_yaml())["channel"]}
