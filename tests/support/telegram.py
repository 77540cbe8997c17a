"""A Bot API server on loopback, and a person's view of its forum groups and private chats.

    with LoopbackTelegram(topics={11: "web"}) as telegram:
        # fleet.yaml: telegram_api_root=telegram.url, group_id=GROUP, allowed_users=[OWNER]
        telegram.say("delete the cache", topic=11)
        question = telegram.expect("rm -rf", topic=11)
        toast = telegram.press(question, "Approve")

`expect`, `press` and `wait_for` block. When the bot shares the test's event loop, write
`await telegram.aio.expect(...)`. Times are `time.monotonic()`. General is topic 1.
Settings such as `is_forum`, `privacy` and `webhook` are attributes: see `BotApi`.
"""

import asyncio
import re
import threading
import time
from functools import partial

from tests.support.telegram_api import WRITE, BotApi
from tests.support.telegram_chat import (
    ANONYMOUS_ADMIN,
    BOT,
    BOT_NAME,
    GENERAL_TOPIC,
    GROUP,
    OWNER,
    SECOND_GROUP,
    STRANGER,
    TOKEN,
    Fault,
    Revision,
    Topic,
)
from tests.support.telegram_http import Server

__all__ = [
    "ANONYMOUS_ADMIN",
    "BOT",
    "BOT_NAME",
    "GENERAL_TOPIC",
    "GROUP",
    "OWNER",
    "SECOND_GROUP",
    "STRANGER",
    "TOKEN",
    "LoopbackTelegram",
]

PATIENCE_SECONDS = 30


class LoopbackTelegram(BotApi):
    def __init__(self, *, topics=None, writes_per_minute=None, token=TOKEN, group=GROUP, port=0):
        super().__init__(token, group, writes_per_minute)
        self.topics = {topic: Topic(name) for topic, name in (topics or {}).items()}
        self.aio = InThread(self)
        self._expected = set()
        self._sent_as = {}  # each message of a person, as the bot got it
        self._server = Server(self, port)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        with self.changed:
            self._stopped = True
            self.changed.notify_all()
        self._server.shutdown()
        self._server.hang_up()
        self._server.server_close()

    # What a person does

    def say(
        self,
        text="",
        topic=GENERAL_TOPIC,
        *,
        user=OWNER,
        chat=None,
        reply_to=None,
        quote=None,
        forwarded=False,
        photo=None,
        document=None,
        voice=None,
        album=None,
        size=None,
        extra=None,
    ):
        """Send a message and return it. With a file, `text` is the caption.

        `photo` and `voice` are bytes, `document` is (name, bytes) and `album` is a list of photos
        or documents. `size` overrides a file's size. `extra` adds raw fields to the message.
        """
        if album:
            extra = {"media_group_id": f"album{next(self._ids)}"} | (extra or {})
            say = partial(self.say, topic=topic, user=user, chat=chat, extra=extra)
            items = [{"photo" if isinstance(item, bytes) else "document": item} for item in album]
            return [say("" if n else text, **item) for n, item in enumerate(items)][0]  # noqa: RUF015
        with self.changed:
            content = Revision(time.monotonic(), text, [], [])
            message = self._add(chat or self._chat_of(topic), topic or GENERAL_TOPIC, user, content)
            fields = self._json(message) | self._context(message, reply_to, quote, forwarded)
            if media := self._media(photo, document, voice, size):
                fields |= media | ({"caption": fields.pop("text")} if text else {})
            self._sent_as[message] = fields | (extra or {})
            hidden = self.privacy and self.bot_status != "administrator" and message.chat < 0
            if not hidden or text.startswith("/") or (reply_to and reply_to.user == BOT):
                self._push("message", fields | (extra or {}))
            return message

    def edit(self, message, text):
        with self.changed:
            message.history.append(Revision(time.monotonic(), text, [], []))
            self._push("edited_message", self._json(message) | {"edit_date": int(time.time())})

    def tap(self, message, data, *, user=OWNER, chat=None, expired=False):
        """Send any callback data, without waiting. Returns the query's id."""
        with self.changed:
            query = f"query{next(self._ids)}"
            if not expired:
                self._toasts[query] = None
            shown = self._json(message) | ({"chat": self._chat(chat)} if chat else {})
            fields = {"id": query, "from": self._person(user), "chat_instance": "1", "data": data}
            self._push("callback_query", fields | {"message": shown})
            return query

    def press(self, message, label, *, user=OWNER, chat=None, timeout=PATIENCE_SECONDS):
        """Tap the button whose label is or contains `label`, and return the toast.

        Buttons that have since been taken off still count, as on a phone that is behind.
        Someone who is ignored gets an empty toast.
        """

        def find():
            buttons = [b for r in reversed(message.history) for row in r.keyboard for b in row]
            exact = [b for b in buttons if b["text"] == label]
            return exact or [b for b in buttons if label in b["text"]]

        button = self.wait_for(find, f"a {label!r} button on #{message.id}", timeout)[0]
        query = self.tap(message, button["callback_data"], user=user, chat=chat)
        self.wait_for(lambda: self._toasts[query] is not None, f"a toast for {label!r}", timeout)
        return self._toasts[query]

    def create_topic(self, name, chat=None):
        with self.changed:
            self.topics[topic := next(self._ids)] = Topic(name, chat=chat)
            created = {"name": name, "icon_color": 0x6FB9F0}
            self._announce(topic, OWNER, message_id=topic, forum_topic_created=created)
            return topic

    def close_topic(self, topic):
        with self.changed:
            self.topics.setdefault(topic, Topic("General")).closed = True
            self._announce(topic, OWNER, forum_topic_closed={})

    def reopen_topic(self, topic):
        with self.changed:
            self.topics[topic].closed = False
            self._announce(topic, OWNER, forum_topic_reopened={})

    def delete_topic(self, topic):
        """As on Telegram, the bot is not told."""
        with self.changed:
            del self.topics[topic]
            for message in self.messages:
                message.deleted |= message.topic == topic

    def migrate(self, group, *, announce=True):
        """Upgrade the group to a supergroup with a new id."""
        with self.changed:
            if announce:
                self._announce(GENERAL_TOPIC, OWNER, migrate_to_chat_id=group)
            self._former_groups.add(self.group)
            self.group = group

    # What a person sees

    def sent(self, topic=None, chat=None):
        """The bot's messages, in one topic or all, and one chat or all."""
        with self.changed:
            own = (m for m in self.messages if m.user == BOT)
            return [m for m in own if topic in (None, m.topic) and chat in (None, m.chat)]

    def expect(self, text="", topic=None, *, chat=None, button=None, timeout=PATIENCE_SECONDS):
        """Wait for a bot message that contains `text` (or matches a pattern), and return it.

        Any version of an edited message counts. Expecting the same thing again needs another
        message. `button` also requires a label that contains it.
        """
        pattern = re.compile(re.escape(text)) if isinstance(text, str) else text
        seen = {}  # revisions already searched, so that a wake-up costs little

        def matches(revision):
            labels = [b["text"] for row in revision.keyboard for b in row]
            has_button = button is None or any(button in label for label in labels)
            return has_button and pattern.search(revision.text)

        def find():
            for message in self.sent(topic, chat):
                start, seen[message.id] = seen.get(message.id, 0), len(message.history)
                claim = (message.id, pattern, button)
                if any(map(matches, message.history[start:])) and claim not in self._expected:
                    self._expected.add(claim)
                    return message
            return None

        wanted = f"{text!r}" + (f" with a {button!r} button" if button else "")
        return self.wait_for(find, f"{wanted} in topic {topic or 'any'}", timeout)

    def expect_topic(self, name, timeout=PATIENCE_SECONDS):
        """Wait for a topic with this name, and return its id."""
        return self.wait_for(
            lambda: next((i for i, topic in self.topics.items() if topic.name == name), None),
            f"a topic named {name!r}",
            timeout,
        )

    def wait_for(self, condition, what="the condition", timeout=PATIENCE_SECONDS):
        """Wait until `condition()` is true, and return its value."""
        __tracebackhide__ = True
        deadline = time.monotonic() + timeout
        with self.changed:
            while not (result := condition()):
                if time.monotonic() > deadline:
                    raise AssertionError(f"Waited {timeout} s for {what}.\n{self.transcript()}")
                self.changed.wait(0.02)  # the condition may be about something else
            return result

    def wait_until_polling(self, timeout=PATIENCE_SECONDS):
        """Wait for a poll that is still open, with everything before it acknowledged."""

        def polling():
            last = next((c for c in reversed(self.calls) if c.method == "getUpdates"), None)
            return last and not last.status and not last.error and not self.updates

        self.wait_for(polling, "the bot to poll", timeout)

    @property
    def writes(self):
        """Every call that spends the allowance, refused ones included."""
        return [call for call in self.calls if WRITE.fullmatch(call.method)]

    @property
    def floods(self):
        """Every call that got a 429."""
        return [call for call in self.calls if call.status == 429]

    def transcript(self):
        refused = [f"{c.method} -> {c.status} {c.error}" for c in self.calls if c.error]
        lines = [*map(str, self.messages), *refused[-20:]]
        return "\n".join([*lines, f"{len(self.updates)} updates not acknowledged"])

    # What goes wrong

    def fail(
        self,
        kind,
        method=None,
        *,
        times=1,
        retry_after=1,
        description="",
        applied=False,
        seconds=60,
        chat=None,
    ):
        """Spoil the next calls of `method` ("download" for a file; any write by default).

        `kind` is an HTTP status, "cut" (hang up), "timeout" (hang for `seconds`, then hang up) or
        "slow" (wait `seconds` or until `heal`, then answer). With `applied` the call takes effect
        although its answer is lost. `times` may be `math.inf`.
        """
        with self.changed:
            fault = Fault(kind, method, times, retry_after, description, applied, seconds, chat)
            self._faults.append(fault)

    def heal(self):
        with self.changed:
            self._faults.clear()
            self.changed.notify_all()

    def cut_connections(self):
        """What a change of network does. It also ends an open poll, so that a fault can hit."""
        self._server.hang_up()

    def _context(self, message, reply_to, quote, forwarded):
        fields = {}
        if reply_to:
            replied_to = self._sent_as.get(reply_to) or self._json(reply_to)
            fields["reply_to_message"] = replied_to | {"reply_to_message": None}
            # Outside topics, a reply's thread id is the message that it answers.
            fields["message_thread_id"] = self._json(message).get("message_thread_id", reply_to.id)
        elif message.topic != GENERAL_TOPIC:
            opening = {"message_id": message.topic, "text": "(the topic's opening message)"}
            fields["reply_to_message"] = self._json(message) | opening
        if quote:
            fields["quote"] = {"text": quote, "position": 0, "is_manual": True}
        if forwarded:
            origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Somebody"}
            fields["forward_origin"] = origin
        if message.user == ANONYMOUS_ADMIN:
            fields["sender_chat"] = self._chat(message.chat)
        return fields

    def _media(self, photo, document, voice, size):
        def stored(data):
            self._files[name := f"file{next(self._ids)}"] = (data, size or len(data))
            return {"file_id": name, "file_unique_id": name, "file_size": size or len(data)}

        if photo is not None:
            thumbnail = stored(b"thumbnail") | {"width": 90, "height": 60}
            return {"photo": [thumbnail, stored(photo) | {"width": 1280, "height": 853}]}
        if document is not None:
            return {"document": stored(document[1]) | {"file_name": document[0]}}
        if voice is not None:
            return {"voice": stored(voice) | {"duration": 2, "mime_type": "audio/ogg"}}
        return {}


class InThread:
    """The same methods, awaitable."""

    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return partial(asyncio.to_thread, getattr(self._target, name))
