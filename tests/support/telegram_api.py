"""The bot's side of the loopback Telegram: each Bot API method, with its documented limits."""

import itertools
import json
import math
import re
import threading
import time
from collections import defaultdict

from tests.support.telegram_chat import (
    BOT,
    BOT_NAME,
    GENERAL_TOPIC,
    Call,
    ChatMessage,
    Refusal,
    Revision,
    Topic,
    Upload,
    bad_request,
    utf16_length,
)
from tests.support.telegram_http import Cut

MB = 1024 * 1024
BOT_WRITES_PER_SECOND = 30
WRITE = re.compile(r"(send(?!MessageDraft)|edit|create|pin|unpin|close|reopen)\w+|deleteMessage")
SECOND_POLLER = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)


class BotApi:
    """All state is guarded by `changed`. The public attributes may be set at any time."""

    def __init__(self, token, group, writes_per_minute):
        self.token = token
        self.bot = int(token.partition(":")[0])
        self.group = group
        self.other_groups = set()  # forums in which the bot is an administrator
        self.has_private_topics = False
        self.names = {}  # by user
        self.writes_per_minute = writes_per_minute  # in each chat; None for no limit
        self.clock = time.monotonic  # for calls and the allowance
        self.title = "Fleet"
        self.is_forum = True
        self.bot_status = "administrator"  # or "member", "left", "kicked"
        self.can_manage_topics = True
        self.can_pin_messages = True
        self.privacy = True  # hides ordinary text from a bot that is not an administrator
        self.webhook = ""
        self.topics = {}
        self.messages = []  # everyone's, oldest first
        self.drafts = []  # each version, as a message that was never posted
        self.calls = []
        self.commands = []  # the registered menu
        self.updates = []  # not yet acknowledged
        self.next_update_id = 1000
        self.changed = threading.Condition()
        self._ids = itertools.count(10_000)
        self._by_id = {}
        self._former_groups = set()
        self._faults = []
        self._files = {}
        self._toasts = {}
        self._spent = defaultdict(list)  # by chat
        self._blocked_until = defaultdict(float)
        self._allowed_updates = []
        self._poller = None
        self._stopped = False

    def call(self, token, method, params, client_gone):
        with self.changed:
            call = Call(self.clock(), method, params)
            self.calls.append(call)
            self.changed.notify_all()
            try:
                if token != self.token:
                    raise Refusal(401, "Unauthorized")
                self._suffer_fault(call, client_gone)
                result = self._perform(call, client_gone)
                call.status = 200
                return result
            except Refusal as refusal:
                call.status, call.error = refusal.status, refusal.description
                raise
            finally:
                self.changed.notify_all()

    def download(self, token, path):
        with self.changed:
            if token != self.token or path not in self._files:
                raise Refusal(404, "Not Found")
            self._suffer_fault(Call(time.monotonic(), "download", {}), None)
            return self._files[path][0]

    def _perform(self, call, client_gone):
        if call.method == "getUpdates":
            return self._get_updates(call.params, client_gone)
        if not (method := getattr(self, f"_{call.method}", None)):
            raise Refusal(404, "Not Found")
        if "chat_id" in call.params:
            self._check_chat(int(call.params["chat_id"]))
        if WRITE.fullmatch(call.method):
            self._spend(call.chat, call.at)
        return method(call.params)

    def _suffer_fault(self, call, client_gone):
        for fault in self._faults:
            aimed = fault.method == call.method if fault.method else WRITE.fullmatch(call.method)
            if not aimed or fault.times <= 0 or fault.chat not in (None, call.chat):
                continue
            fault.times -= 1
            if fault.applied:
                self._perform(call, client_gone)
                self.changed.notify_all()
            if fault.kind in ("timeout", "slow"):
                self.changed.wait_for(
                    lambda f=fault: self._stopped or f not in self._faults, fault.seconds
                )
            if fault.kind == "slow":
                return
            if fault.kind in ("timeout", "cut"):
                call.error = fault.kind
                raise Cut
            if fault.kind == 429:
                self._blocked_until[call.chat] = call.at + fault.retry_after
                raise too_many_requests(fault.retry_after)
            default = SECOND_POLLER if fault.kind == 409 else "Bad Gateway"
            raise Refusal(fault.kind, fault.description or default)

    def _spend(self, chat, now):
        if now < self._blocked_until[chat]:
            raise too_many_requests(math.ceil(self._blocked_until[chat] - now))
        if self.writes_per_minute is None:
            return
        spent = self._spent[chat] = [at for at in self._spent[chat] if at > now - 60]
        if len(spent) >= self.writes_per_minute:
            raise too_many_requests(math.ceil(spent[0] + 60 - now))
        this_second = sum(at > now - 1 for one in self._spent.values() for at in one)
        if self.other_groups and this_second >= BOT_WRITES_PER_SECOND:
            raise too_many_requests(1)
        spent.append(now)

    def _check_chat(self, chat):
        if chat in self._former_groups:
            raise bad_request(
                "group chat was upgraded to a supergroup chat", migrate_to_chat_id=self.group
            )
        is_known = chat in (self.group, *self.other_groups)
        if not (is_known or (chat > 0 and any(one.chat == chat for one in self.messages))):
            raise bad_request("chat not found")
        if chat == self.group and self.bot_status in ("left", "kicked"):
            raise Refusal(403, "Forbidden: bot was kicked from the supergroup chat")

    def _get_updates(self, params, client_gone):
        if self.webhook:
            raise Refusal(
                409,
                "Conflict: can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first",
            )
        if "allowed_updates" in params:
            self._allowed_updates = json.loads(params["allowed_updates"])
        offset = int(params.get("offset", 0))
        self.updates[:] = [u for u in self.updates if u["update_id"] >= offset]
        self._poller = me = object()
        self.changed.notify_all()
        self.changed.wait_for(
            lambda: self.updates or self._poller is not me or self._stopped,
            float(params.get("timeout", 0)),
        )
        if self._stopped or client_gone():
            raise Cut
        if self._poller is not me:
            raise Refusal(409, SECOND_POLLER)
        return self.updates[: int(params.get("limit", 100))]

    def _getMe(self, _):
        return self._person(BOT) | {
            "has_topics_enabled": self.has_private_topics,
            "can_join_groups": True,
            "can_read_all_group_messages": not self.privacy,
        }

    def _getChat(self, params):
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription")
        return self._chat(int(params["chat_id"])) | {
            "accent_color_id": 0,
            "max_reaction_count": 11,
            "accepted_gift_types": dict.fromkeys((*gifts, "gifts_from_channels"), False),
        }

    def _getChatMember(self, params):
        user = int(params["user_id"])
        if user != self.bot or self.bot_status != "administrator":
            return {"user": self._person(user), "status": "member"}
        others = (
            "can_be_edited is_anonymous can_manage_chat can_delete_messages can_manage_video_chats "
            "can_restrict_members can_promote_members can_change_info can_invite_users "
            "can_post_stories can_edit_stories can_delete_stories"
        )
        return dict.fromkeys(others.split(), False) | {
            "user": self._person(BOT),
            "status": "administrator",
            "can_manage_topics": self.can_manage_topics,
            "can_pin_messages": self.can_pin_messages,
        }

    def _getWebhookInfo(self, _):
        waiting = len(self.updates)
        return {
            "url": self.webhook,
            "has_custom_certificate": False,
            "pending_update_count": waiting,
        }

    def _deleteWebhook(self, params):
        self.webhook = ""
        if params.get("drop_pending_updates") == "true":
            self.updates.clear()
        return True

    def _setMyCommands(self, params):
        commands = [(c["command"], c["description"]) for c in json.loads(params["commands"])]
        for name, description in commands:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", name) or not 0 < len(description) <= 256:
                raise bad_request("BOT_COMMAND_INVALID")
        self.commands = commands
        return True

    def _getFile(self, params):
        if (name := params["file_id"]) not in self._files:
            raise bad_request("invalid file_id")
        if (size := self._files[name][1]) > 20 * MB:
            raise bad_request("file is too big")
        return {"file_id": name, "file_unique_id": name, "file_size": size, "file_path": name}

    def _answerCallbackQuery(self, params):
        if self._toasts.get(params["callback_query_id"], "") is not None:
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        if len(params.get("text", "")) > 200:
            raise bad_request("MESSAGE_TOO_LONG")
        self._toasts[params["callback_query_id"]] = params.get("text", "")
        return True

    def _sendMessage(self, params):
        return self._post(params, revision(params, "text", 4096))

    def _sendMessageDraft(self, params):
        """Its cost is not documented, so it is held to one a second."""
        chat, content = int(params["chat_id"]), revision(params, "text", 4096)
        if chat < 0 or not int(params["draft_id"]):
            raise bad_request("TEXTDRAFT_PEER_INVALID")
        if any(one.chat == chat and one.at > content.at - 1 for one in self.drafts):
            raise too_many_requests(1)
        topic = int(params.get("message_thread_id", GENERAL_TOPIC))
        self.drafts.append(ChatMessage(int(params["draft_id"]), chat, topic, BOT, [content]))
        return True

    def _sendDocument(self, params):
        return self._post_file(params, "document", 50 * MB)

    def _sendPhoto(self, params):
        if not params["photo"][1].startswith((b"\x89PNG", b"\xff\xd8", b"RIFF", b"GIF8")):
            raise bad_request("IMAGE_PROCESS_FAILED")
        return self._post_file(params, "photo", 10 * MB)

    def _editMessageText(self, params):
        return self._edit(self._find(params, "edit"), revision(params, "text", 4096))

    def _editMessageCaption(self, params):
        return self._edit(self._find(params, "edit"), revision(params, "caption", 1024))

    def _editMessageReplyMarkup(self, params):
        message = self._find(params, "edit")
        new = Revision(time.monotonic(), message.text, message.entities, keyboard(params))
        return self._edit(message, new)

    def _deleteMessage(self, params):
        message = self._find(params, "delete")
        message.deleted, message.pinned = True, False
        return True

    def _pinChatMessage(self, params, pinned=True):
        if self.bot_status != "administrator" or not self.can_pin_messages:
            raise bad_request("not enough rights to manage pinned messages in the chat")
        self._find(params, "pin").pinned = pinned
        return True

    def _unpinChatMessage(self, params):
        return self._pinChatMessage(params, pinned=False)

    def _createForumTopic(self, params):
        chat = int(params["chat_id"])
        if not (self.has_private_topics if chat > 0 else self.is_forum):
            raise bad_request("the chat is not a forum")
        if chat == self.group and (
            self.bot_status != "administrator" or not self.can_manage_topics
        ):
            raise bad_request("not enough rights to create a topic")
        if not 0 < len(params["name"]) <= 128:
            raise bad_request("TOPIC_TITLE_EMPTY")
        topic = next(self._ids)
        self.topics[topic] = Topic(params["name"], chat=None if chat == self.group else chat)
        created = {"name": params["name"], "icon_color": 0x6FB9F0}
        self._announce(topic, BOT, message_id=topic, forum_topic_created=created)
        return created | {"message_thread_id": topic}

    def _closeForumTopic(self, params):
        if self.bot_status != "administrator" or not self.can_manage_topics:
            raise bad_request("CHAT_ADMIN_REQUIRED")
        if (topic := self.topics.get(number := int(params["message_thread_id"]))) is None:
            raise bad_request("TOPIC_ID_INVALID")
        if topic.closed:
            raise bad_request("TOPIC_NOT_MODIFIED")
        topic.closed = True
        self._announce(number, BOT, forum_topic_closed={})
        return True

    def _post_file(self, params, kind, limit):
        name, data = params[kind]
        if not data:
            raise bad_request("file must be non-empty")
        if len(data) > limit:
            raise Refusal(413, "Request Entity Too Large")
        return self._post(params, revision(params, "caption", 1024), Upload(kind, name, data))

    def _post(self, params, content, file=None):
        topic = int(params.get("message_thread_id", GENERAL_TOPIC))
        is_here = topic in self.topics and self._chat_of(topic) == int(params["chat_id"])
        if "message_thread_id" in params and (topic == GENERAL_TOPIC or not is_here):
            raise bad_request("message thread not found")
        if topic in self.topics and self.topics[topic].closed:
            raise bad_request("TOPIC_CLOSED")
        reply = json.loads(params.get("reply_parameters", "{}"))
        lost = reply and reply["message_id"] not in self._by_id
        if lost and not reply.get("allow_sending_without_reply"):
            raise bad_request("message to be replied not found")
        message = self._add(int(params["chat_id"]), topic, BOT, content)
        message.file = file
        message.silent = params.get("disable_notification") == "true"
        message.previews = not json.loads(params.get("link_preview_options", "{}")).get(
            "is_disabled"
        )
        message.force_reply = "force_reply" in params.get("reply_markup", "")
        return self._json(message)

    def _edit(self, message, new):
        old = message.history[-1]
        if (old.text, old.entities, old.keyboard) == (new.text, new.entities, new.keyboard):
            raise bad_request(
                "message is not modified: specified new message content and reply markup are "
                "exactly the same as a current content and reply markup of the message"
            )
        message.history.append(new)
        return self._json(message)

    def _find(self, params, verb):
        message = self._by_id.get(int(params["message_id"]))
        if not message or message.deleted or message.chat != int(params["chat_id"]):
            raise bad_request(f"message to {verb} not found")
        return message

    def _add(self, chat, topic, user, content):
        message = ChatMessage(next(self._ids), chat, topic, user, [content])
        self.messages.append(message)
        self._by_id[message.id] = message
        return message

    def _push(self, kind, content):
        if not self._allowed_updates or kind in self._allowed_updates:
            self.updates.append({"update_id": self.next_update_id, kind: content})
            self.next_update_id += 1
        self.changed.notify_all()

    def _announce(self, topic, user, **fields):
        service = ChatMessage(
            next(self._ids), self._chat_of(topic), topic, user, [Revision(0, "", [], [])]
        )
        self._push("message", self._json(service) | fields)

    def _chat_of(self, topic):
        return (topic in self.topics and self.topics[topic].chat) or self.group

    def _person(self, user):
        if user == BOT:
            return {"id": self.bot, "is_bot": True, "first_name": "AgEnD", "username": BOT_NAME}
        return {"id": user, "is_bot": False, "first_name": self.names.get(user, f"User {user}")}

    def _chat(self, chat):
        if chat > 0:
            return {"id": chat, "type": "private"}
        forum = {"is_forum": True} if self.is_forum else {}
        return {"id": chat, "type": "supergroup", "title": self.title} | forum

    def _json(self, message):
        fields = {
            "message_id": message.id,
            "date": int(time.time()),
            "chat": self._chat(message.chat),
            "from": self._person(message.user),
        }
        if message.topic != GENERAL_TOPIC:
            fields |= {"message_thread_id": message.topic, "is_topic_message": True}
        if message.text:
            fields["caption" if message.file else "text"] = message.text
        return fields


def too_many_requests(seconds):
    return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


def revision(params, field, limit):
    text = params.get(field, "")
    entities = json.loads(params.get("entities" if field == "text" else "caption_entities", "[]"))
    if "parse_mode" in params:
        raise bad_request("can't parse entities: this server knows no parse_mode")
    if field == "text" and not text.strip():
        raise bad_request("message text is empty")
    if (length := utf16_length(text)) > limit:
        raise bad_request(f"message {'caption ' if field == 'caption' else ''}is too long")
    for entity in entities:
        if entity["offset"] < 0 or not 0 < entity["length"] <= length - entity["offset"]:
            raise bad_request("can't parse entities: entity is out of bounds")
        if entity["type"] == "text_link" and not re.match(r"(https?|tg)://.", entity["url"]):
            raise bad_request(f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL")
    return Revision(time.monotonic(), text, entities[:100], keyboard(params))


def keyboard(params):
    rows = json.loads(params.get("reply_markup", "{}")).get("inline_keyboard", [])
    for button in itertools.chain.from_iterable(rows):
        if not button["text"] or not 0 < len(button.get("callback_data", "").encode()) <= 64:
            raise bad_request("BUTTON_DATA_INVALID")
    return rows
