"""The real Telegram channel against the loopback server, with a fleet that only takes notes."""

import asyncio
import time
from contextlib import suppress

import yaml

from adapters.redaction.redactor import Redactor
from agend.channels.telegram.channel import TelegramChannel
from agend.channels.telegram.destination import ChatKey
from agend.channels.telegram.shared import Shared
from agend.config import load
from agend.config.live import LiveConfig
from agend.home import Home
from agend.locales import Translator
from agend.messaging.address import Address, AgentThread
from agend.messaging.addressees import Addressees
from agend.messaging.messages import Amendment, Message, Priority, ProgressView
from agend.messaging.people import People
from agend.stored import Store
from tests.support.telegram import GROUP, OWNER, TOKEN

WEB, API = 11, 12


def address(to):
    return to if isinstance(to, Address) else Address(AgentThread(to))


class NoteTaker:
    def __init__(self):
        self.received = []
        self.taps = []
        self.strangers = []
        self.too_late = False

    def receive(self, incoming):
        self.received.append(incoming)

    def withdraw(self, thread, incoming_id):
        found = bool(self.received) and self.received[-1].id == incoming_id and not self.too_late
        if found:
            self.received.pop()
        return found

    def tap(self, tap):
        self.taps.append(tap)
        return f"got {tap.token}"

    def meet(self, stranger):
        self.strangers.append(stranger)

    def menu(self):
        return [("status", "Show status"), ("cancel", "Stop the turn")]


class Bridge:
    def __init__(self, telegram, db, root):
        self.telegram, self.db, self.home = telegram, db, Home(root)
        self.fleet = NoteTaker()
        self.redactor = Redactor()
        self.secrets = {}
        self.token = TOKEN
        self.clock = time.monotonic
        self.channel = self.running = self.config = None
        self.settings = {
            "channel": {
                "group_id": GROUP,
                "telegram_api_root": telegram.url,
                "messages_per_minute": 60_000,
                "access": {"mode": "locked", "allowed_users": [OWNER]},
            },
            "instances": {"web": {"topic_id": WEB}, "api": {"topic_id": API}},
        }

    def saved(self):
        return yaml.safe_load(self.home.config.read_text())

    def write_config(self):
        self.home.config.write_text(yaml.safe_dump(self.settings, sort_keys=False))
        config = load(self.home.config, self.home)
        self.config = self.config or LiveConfig(config)
        self.config.replace(config)
        return config

    @property
    def outbox(self):
        return self.channel.chats[ChatKey()].outbox

    def fresh_outbox(self):
        self.build()
        return self.outbox

    def build(self):
        """A new channel on the same database, as after a restart."""
        config, db = self.write_config(), self.db
        people, addressees = People(db, self.config), Addressees(Store(db), self.config)
        shared = Shared(
            db, self.home, Translator(), self.redactor, people, addressees, self.secrets, self.clock
        )
        self.channel = TelegramChannel(shared, config, self._token_of, self._channel_at)
        return self.channel

    def _token_of(self, variable):
        return self.token if variable == "AGEND_BOT_TOKEN" else self.secrets.get(variable, "")

    def _channel_at(self, thread):
        if not isinstance(thread, AgentThread):
            return thread.channel_id
        agent = self.config.current.instances.get(thread.agent)
        return agent.channel_id if agent else ""

    def start(self, channel=None):
        self.running = asyncio.create_task((channel or self.build()).run(self.fleet))
        return self.channel

    async def stop(self):
        if running := self.running:
            self.running = None
            running.cancel()
            with suppress(asyncio.CancelledError):
                await running

    async def restart(self):
        await self.stop()
        return self.start()

    def post(self, text, to="web", priority=Priority.ANSWER, **fields):
        """`to` is an agent's name or an address."""
        self.channel.accept(Message(address(to), text, priority, **fields))

    async def post_files(self, *files):
        await self.channel.stage(files)
        self.post("", files=files)

    def amend(self, key, footer):
        self.channel.accept(Amendment(address("web"), key, footer))

    def show(self, text, to="web", **fields):
        self.channel.show(ProgressView(address(to), f"turn:{to}", text, text, **fields))

    async def until(self, condition, what="the condition"):
        """Checks on the event loop's own thread, so the condition may read the database."""
        deadline = time.monotonic() + 20
        while not (result := condition()):
            assert time.monotonic() < deadline, f"No sign of {what}.\n{self.telegram.transcript()}"
            await asyncio.sleep(0.005)
        return result

    async def heard(self, count=1):
        await self.until(lambda: len(self.fleet.received) >= count, f"{count} messages")
        return self.fleet.received

    async def drained(self):
        await self.until(
            lambda: not self.db.all("SELECT 1 FROM telegram_outbox"), "an empty outbox"
        )

    async def issue(self, text):
        def find():
            return next((one for one in self.channel.issues() if text in one.reason), None)

        return await self.until(find, f"an issue about {text!r}")

    def texts(self, topic=None):
        return [message.text for message in self.telegram.sent(topic)]
