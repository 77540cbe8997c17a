"""Telegram as one `Channel`: a bot for each token, and a chat for each entry of `channels`."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from adapters.tasks import Tasks
from agend.channels.telegram.bot import Bot
from agend.channels.telegram.chat import TelegramChat
from agend.channels.telegram.destination import CHANNEL, ChatKey
from agend.channels.telegram.health import ChannelHealth
from agend.channels.telegram.outbound.store import copies_in_use
from agend.channels.telegram.router import UpdateRouter
from agend.channels.telegram.shared import Shared
from agend.channels.telegram.stored_chats import follow_channels, stored_chats
from agend.config import FIRST_CHANNEL, Config, TelegramSettings
from agend.config.env import environment, file_of
from agend.errors import UserError
from agend.health import Issue
from agend.messaging import uploads
from agend.messaging.address import GENERAL, Address, Thread, is_on
from agend.messaging.channel import Receiver
from agend.messaging.messages import Amendment, Draft, Message, Outgoing, Priority, ProgressView

TIDY_SECONDS = 3600


class TelegramChannel:
    name = CHANNEL

    def __init__(
        self,
        shared: Shared,
        config: Config,
        token_of: Callable[[str], str],
        channel_at: Callable[[Thread], str],
    ) -> None:
        """`token_of` reads a variable, and `channel_at` gives a thread's `channel_id`."""
        self._shared, self._token_of, self._channel_at = shared, token_of, channel_at
        self.chats: dict[ChatKey, TelegramChat] = {}
        self._bots: dict[tuple[str, str], Bot] = {}  # by token and API root
        self._receiver: Receiver | None = None
        self._changed = asyncio.Event()
        self.configure(config)

    def configure(self, config: Config) -> None:
        """A key that now stands for another bot or chat is made anew. Its output is stored."""
        self._config = config
        follow_channels(self._shared.db, config)
        bots = {key: bot for key, one in config.channels.items() if (bot := self._bot_for(one))}
        for key, chat in list(self.chats.items()):
            if bots.get(key.channel_id) is chat.bot and _is_alike(chat, config):
                chat.configure(config)
            else:
                del self.chats[key]
        self._bots = {key: bot for key, bot in self._bots.items() if bot in bots.values()}
        for channel_id, bot in bots.items():
            if (key := ChatKey(channel_id)) not in self.chats:
                self._add(key, bot)
            if len(bots) > 1:
                self.chats[key].store.claim(self.chats[key].topics.agents)
        for key in stored_chats(self._shared.db):
            if key.channel_id in bots:
                self._chat_at(key)
        for bot in self._bots.values():
            bot.reconfigure()
        self._changed.set()

    def serves(self, thread: Thread) -> bool:
        chat = self.chats.get(ChatKey(self._channel_at(thread)))
        return chat is not None and chat.topics.exists(thread)

    def link_to(self, thread: Thread) -> str:
        chat = self.chats.get(ChatKey(self._channel_at(thread)))
        return chat.topics.link(thread) if chat else ""

    async def stage(self, files: Sequence[Path]) -> None:
        await self._shared.spool.stage(files)

    def accept(self, outgoing: Outgoing) -> None:
        if isinstance(outgoing, Amendment):
            for chat in self._chats_that_could_show(outgoing.address.thread):
                chat.accept(outgoing)
            return
        for chat in self._chats_for(outgoing.address):
            # A colleague who asked for the work may have no right to approve it.
            is_wanted = (
                outgoing.buzz_on in ("", chat.key.via) or outgoing.priority is Priority.APPROVAL
            )
            chat.accept(replace(outgoing, buzz=outgoing.buzz and is_wanted))

    def show(self, view: ProgressView) -> None:
        for chat in self._chats_for(view.address):
            chat.show(view)

    def draft(self, draft: Draft) -> None:
        if is_on(draft.address.channel, self.name):
            for chat in self._chats_for(draft.address):
                chat.draft(draft)

    def issues(self) -> Sequence[Issue]:
        """With several channels, each says whose it is."""
        channels = self._config.channels
        return [
            replace(issue, reason=f"{settings.id}: {issue.reason}") if len(channels) > 1 else issue
            for channel_id, settings in channels.items()
            for issue in self._issues_of(channel_id, settings)
        ]

    async def run(self, receiver: Receiver) -> None:
        self._receiver, tasks = receiver, Tasks()
        running: dict[Bot | TelegramChat, asyncio.Task[None]] = {}
        tasks.spawn(self._tidy())
        try:
            while True:
                self._changed.clear()
                await _stop({part: running.pop(part) for part in running.keys() - self._parts()})
                for part in self._parts():
                    if part not in running:
                        running[part] = tasks.spawn(self._run_part(part, receiver, tasks))
                        running[part].add_done_callback(lambda _: self._changed.set())
                    elif running[part].done():
                        running[part].result()  # only a rejected bot ends without an error
                if self._bots and all(bot.is_rejected for bot in self._bots.values()):
                    settings = next(iter(self.chats.values())).topics.settings
                    issue = self._token_issue("rejected", settings)
                    raise UserError(f"{issue.reason} {issue.remedy}")
                await self._changed.wait()
        finally:
            await tasks.close()
            await asyncio.gather(*(chat.report_lost_database() for chat in self.chats.values()))
            await asyncio.gather(*(one.api.close() for one in running if isinstance(one, Bot)))

    def _parts(self) -> list[Bot | TelegramChat]:
        return [*self.chats.values(), *self._bots.values()]

    def _run_part(
        self, part: Bot | TelegramChat, receiver: Receiver, tasks: Tasks
    ) -> Coroutine[None, None, None]:
        if isinstance(part, Bot):
            return self._run_bot(part, receiver, tasks)
        part.listen(receiver)
        return part.run()

    async def _run_bot(self, bot: Bot, receiver: Receiver, tasks: Tasks) -> None:
        def chats() -> list[TelegramChat]:
            return [chat for chat in self.chats.values() if chat.bot is bot]

        def channels() -> list[TelegramChat]:
            own = {chat.key: chat for chat in chats()}
            return [own[key] for key in map(ChatKey, self._config.channels) if key in own]

        def on_news(is_polling: bool) -> None:
            for chat in chats():
                chat.note_bot(is_polling=is_polling)

        db, people = self._shared.db, self._shared.people
        router = UpdateRouter(db, bot.api, receiver, people, tasks, channels, self._chat_at)
        await bot.run(receiver, router.take, on_news)
        first = self.chats.get(ChatKey(FIRST_CHANNEL))
        if first and not first.bot.is_rejected:
            for chat in channels():
                issue = self._token_issue("rejected", chat.topics.settings)
                notice = f"⚠️ {chat.topics.settings.id}: {issue.reason}\n{issue.remedy}"
                await db.persist(partial(first.accept, Message(GENERAL, notice, buzz=True)))

    def _bot_for(self, settings: TelegramSettings) -> Bot | None:
        if not (token := self._token_of(settings.bot_token_env)):
            return None
        if (key := (token, settings.telegram_api_root)) not in self._bots:
            variables = environment(self._shared.home, self._config.path)
            self._bots[key] = Bot(self._shared, *key, variables)
        return self._bots[key]

    def _add(self, key: ChatKey, bot: Bot) -> None:
        self.chats[key] = chat = TelegramChat(self._shared, bot, key, self._config)
        bot.allowance.is_shared = (
            sum(one.bot is bot for one in self.chats.values() if not one.key.user) > 1
        )
        if self._receiver:
            chat.listen(self._receiver)
        self._changed.set()

    def _chat_at(self, key: ChatKey) -> TelegramChat:
        """A colleague's private chat is made when it is first needed."""
        if key not in self.chats:
            self._add(key, self.chats[ChatKey(key.channel_id)].bot)
        return self.chats[key]

    def _chats_for(self, address: Address) -> list[TelegramChat]:
        """A reply goes where it was asked for. The rest goes to the channel's own chat, and to the
        colleagues who follow the work."""
        channel_id = self._channel_at(address.thread)
        if (own := self.chats.get(ChatKey(channel_id))) is None:
            return []
        if address.channel:
            users = {ChatKey.user_in(address.channel)}
        else:
            followers = self._shared.followers.of(address.thread) if own.topics.is_private else ()
            users = {"", *followers}
        allowed = (user for user in users if not user or self._shared.people.find(channel_id, user))
        return [self._chat_at(ChatKey(channel_id, user)) for user in sorted(allowed)]

    def _chats_that_could_show(self, thread: Thread) -> list[TelegramChat]:
        channel_id = self._channel_at(thread)
        chats = (chat for key, chat in self.chats.items() if key.channel_id == channel_id)
        return [chat for chat in chats if not chat.only_directs]

    def _issues_of(self, channel_id: str, settings: TelegramSettings) -> Iterator[Issue]:
        if (chat := self.chats.get(ChatKey(channel_id))) is None:
            yield self._token_issue("no_token", settings)
        elif chat.bot.is_rejected:
            yield self._token_issue("rejected", settings)
        else:
            yield from dict.fromkeys([*chat.bot.health.issues(), *chat.issues()])

    def _token_issue(self, kind: str, settings: TelegramSettings) -> Issue:
        name = settings.bot_token_env
        file = file_of(name, self._shared.home, self._config.path)
        return ChannelHealth(self._shared.text).describe(kind, name=name, file=file)

    async def _tidy(self) -> None:
        db, home = self._shared.db, self._shared.home
        while True:
            with suppress(sqlite3.OperationalError, OSError):  # there is always next time
                self._shared.spool.sweep(copies_in_use(db))
                await asyncio.to_thread(uploads.prune, home.uploads, time.time())
                for chat in self.chats.values():
                    chat.store.prune_keys(time.time())
            await asyncio.sleep(TIDY_SECONDS)


def _is_alike(chat: TelegramChat, config: Config) -> bool:
    """A group that has moved is written back under its new id, and is the same."""
    written = config.channels[chat.key.channel_id].chat
    return written in (chat.topics.settings.chat, chat.topics.chat)


async def _stop(parts: dict[Bot | TelegramChat, asyncio.Task[None]]) -> None:
    """Before their successors start, or one message could be sent by both."""
    for task in parts.values():
        task.cancel()
    await asyncio.gather(*parts.values(), return_exceptions=True)
    await asyncio.gather(*(part.api.close() for part in parts if isinstance(part, Bot)))
