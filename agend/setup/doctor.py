"""The checks of `agend doctor`. They are safe beside a running fleet: none polls the bot."""

import os
import shlex
import shutil
import sqlite3
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from agend.channels.telegram.setup import SetupBot, TelegramProblem
from agend.config import (
    GENERAL_TOPIC,
    Config,
    ConfigError,
    Instance,
    TelegramSettings,
    environment,
    load,
)
from agend.config.env import env_warnings
from agend.control import protocol
from agend.home import Home
from agend.setup.clis import Cli, cli_environment, clis_in_use, probe_all
from agend.setup.endpoint import check_endpoint
from agend.setup.findings import Finding, failed, ok, warning
from agend.setup.group import check_group
from memory import integrity
from memory.db import MIGRATIONS

LOW_DISK_BYTES = 500 * 1024 * 1024
WRITES_PER_TOPIC = 2  # a message and its deletion

_TOPIC_FIXES = {
    "deleted": "Remove its `topic_id` line from fleet.yaml to get a new topic.",
    "closed": "In Telegram, open the topic, tap its name, and choose Reopen Topic.",
}


def examine(home: Home, path: Path, *, post_in_topics: bool) -> Iterator[Finding]:
    if problem := _directory_problem(home.root):
        yield failed("Home", f"{problem}.", "Correct that, or set AGEND_HOME to another folder.")
        return
    if client := protocol.connect(home):
        client.close()
    yield ok("Fleet", "running." if client else "not running.")
    try:
        config, variables = load(path, home), environment(home, path)
    except ConfigError as error:
        yield failed("Configuration", str(error), "Correct it, then run `agend doctor` again.")
    else:
        yield from _configuration(config, variables)
        for channel_id, channel in config.channels.items():
            for found in _telegram(config, channel_id, variables, post_in_topics, bool(client)):
                is_alone = len(config.channels) == 1
                yield found if is_alone else replace(found, detail=f"{channel.id}: {found.detail}")
        yield from _clis(home, config, variables)
        for name, endpoint in config.endpoints.items():
            yield check_endpoint(name, endpoint, variables)
        yield from _directories(config)
    yield from _privacy(home, path)
    yield from _storage(home)


def _configuration(config: Config, variables: dict[str, str]) -> Iterator[Finding]:
    if not config.path.exists():
        yield failed("Configuration", f"{config.path} does not exist.", "Run: agend init")
        return
    yield ok("Configuration", f"{config.path} is valid.")
    for text in (*config.warnings, *env_warnings(variables)):
        yield warning("Configuration", text)
    if not config.channel:
        yield ok(
            "Bot", "None. `agend web` and `agend chat` reach the agents; `agend init` adds one."
        )
    key = config.stt.api_key_env
    if config.stt.enabled and key and not {**os.environ, **variables}.get(key):
        yield failed("Voice notes", f"{key} is not set.", f"Add {key}=... to .env.")


def _telegram(
    config: Config,
    channel_id: str,
    variables: Mapping[str, str],
    post_in_topics: bool,
    is_running: bool,
) -> Iterator[Finding]:
    channel = config.channels[channel_id]
    agents = [one for one in config.instances.values() if one.channel_id == channel_id]
    name = channel.bot_token_env
    if not (token := {**os.environ, **variables}.get(name)):
        fix = f"Add {name}=TOKEN to {config.path.with_name('.env')}. @BotFather gives the token."
        yield failed("Bot", f"{name} is not set.", fix)
        return
    try:
        with SetupBot(token, channel.telegram_api_root, variables) as bot:
            yield ok("Bot", f"@{bot.username}")
            if bot.has_webhook():
                detail = "A webhook sends its messages to another program."
                yield warning("Bot", detail, "Starting the fleet removes it. Or use another bot.")
            if channel.chat_id:
                yield _private_chat(bot, channel.chat_id)
                return
            if channel.group_id is None:
                yield failed("Group", "`group_id` is empty.", "Fill it in, or run `agend init`.")
                return
            group = bot.group(channel.group_id)
            if group.id != channel.group_id:
                yield warning("Group", "It has a new id.", f"Set `group_id: {group.id}`.")
            yield from check_group(group, bot.username, has_privacy_mode=bot.has_privacy_mode)
            if not (group.has_bot and group.is_forum):
                return
            if post_in_topics and not is_running:
                yield from _post_in_topics(bot, group.id, agents, channel)
            else:
                yield _topics_on_file(agents, refused=post_in_topics)
    except TelegramProblem as problem:
        yield failed("Bot", problem.cause, problem.fix)


def _private_chat(bot: SetupBot, user: int) -> Finding:
    if not bot.knows(user):
        fix = f"Open https://t.me/{bot.username} and tap Start. Or correct `chat_id`."
        return failed("Chat", f"The user {user} has not written to the bot.", fix)
    how = "Each agent has a topic" if bot.has_private_topics else "/agent chooses the agent"
    return ok("Chat", f"Private, with the user {user}. {how}.")


def _topics_on_file(agents: list[Instance], *, refused: bool) -> Finding:
    if refused:
        detail = "Not tested, because the posts would spend the running fleet's allowance."
        return warning("Topics", detail, "See `agend health`, or run `agend stop` first.")
    detail = "Every agent has a topic id; --topics tests them."
    if missing := [agent.name for agent in agents if not agent.topic_id]:
        detail = f"The fleet will create one for {', '.join(missing)}; --topics tests the others."
    return ok("Topics", detail)


def _post_in_topics(
    bot: SetupBot, group_id: int, agents: list[Instance], channel: TelegramSettings
) -> Iterator[Finding]:
    topics = {agent.topic_id: agent.name for agent in agents}
    topics.setdefault(channel.mirror_topic_id, "mirror_topic_id")
    tested = {topic: name for topic, name in topics.items() if topic and topic != GENERAL_TOPIC}
    must_pace = len(tested) * WRITES_PER_TOPIC > channel.messages_per_minute
    for topic, name in tested.items():
        if problem := bot.topic_problem(group_id, topic):
            yield failed("Topics", f"{name}: topic {topic} is {problem}.", _TOPIC_FIXES[problem])
        else:
            yield ok("Topics", f"{name}: topic {topic} is open.")
        if must_pace:
            time.sleep(WRITES_PER_TOPIC * 60 / channel.messages_per_minute)


def _clis(home: Home, config: Config, variables: Mapping[str, str]) -> Iterator[Finding]:
    agents = config.instances.values()
    env = cli_environment(variables, config.secret_names)
    for status in probe_all(clis_in_use(config), env, home):
        yield status.finding()
        yield from status.sandbox_findings(
            agent.permissions for agent in agents if Cli.of(agent) == status.cli
        )


def _directories(config: Config) -> Iterator[Finding]:
    findings = [
        failed("Directories", f"{name}: {problem}.", "Correct `working_directory`, or the owner.")
        for name, agent in config.instances.items()
        if (problem := _directory_problem(agent.working_directory))
    ]
    if config.instances:
        yield from findings or [ok("Directories", "Each is writable, or can be created.")]
    if config.channels and not os.access(config.path.resolve().parent, os.W_OK):
        fix = f"Make {config.path.parent} writable, or give every agent a `topic_id`."
        yield warning("Directories", "New topics cannot be saved in fleet.yaml.", fix)


def _directory_problem(directory: Path) -> str | None:
    nearest = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        return f"{nearest} is not a directory"
    return None if os.access(nearest, os.W_OK | os.X_OK) else f"{nearest} is not writable"


def _privacy(home: Home, path: Path) -> Iterator[Finding]:
    wanted = {home.root: 700, home.env_file: 600, path.with_name(".env"): 600, home.database: 600}
    findings = [
        failed(
            "Permissions", f"Others can reach {at}.", f"Run: chmod {mode} {shlex.quote(str(at))}"
        )
        for at, mode in wanted.items()
        if at.exists() and at.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    ]
    yield from findings or [ok("Permissions", "The home and the secrets are yours alone.")]


def _storage(home: Home) -> Iterator[Finding]:
    yield _database(home.database)
    if home.root.exists() and (free := shutil.disk_usage(home.root).free) < LOW_DISK_BYTES:
        yield warning("Disk", f"Only {free >> 20} MB is free.", f"Make room under {home.root}.")


def _database(path: Path) -> Finding:
    if problem := integrity.inspect(path):
        return failed("Database", problem.reason, problem.remedy)
    if not path.exists():
        return ok("Database", "It will be created at the first start.")
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        [version] = db.execute("PRAGMA user_version").fetchone()
    if version > max(int(script.name.split("_")[0]) for script in MIGRATIONS.glob("*.sql")):
        return failed("Database", "It was written by a newer AgEnD.", "Upgrade this one.")
    return ok("Database", f"{path} is intact.")
