"""Whom a message is for, where its topic does not say."""

from dataclasses import replace

from telegram import Message

from agend.channels.telegram.inbound.updates import InboundMessage, topic_of
from agend.channels.telegram.outbound.store import OutboxStore
from agend.channels.telegram.topics.directory import Topics
from agend.config import GENERAL_TOPIC
from agend.messaging.address import AgentThread, Thread, thread_of
from agend.messaging.addressees import Addressees
from agend.messaging.parsing import addressee
from agend.messaging.people import Person


def place(
    inbound: InboundMessage,
    message: Message,
    person: Person,
    topics: Topics,
    store: OutboxStore,
    addressees: Addressees,
) -> InboundMessage:
    """In a private chat: the agent that it replies to, else the one that they are talking to."""
    reply = message.reply_to_message
    thread = store.thread_of(reply.message_id) if reply else None
    if thread is None or not _can_take(thread, inbound, topics):
        is_for_general = not topics.is_flat and (inbound.command or topics.dispatcher)
        agent = addressees.chosen(person) if is_for_general else addressees.of(person)
        thread = thread_of(agent) if agent else topics.general
    store.note_thread(inbound.message_id, thread)  # people reply to their own messages too
    return replace(inbound, thread=thread)


def _can_take(thread: Thread, inbound: InboundMessage, topics: Topics) -> bool:
    """A removed agent can, so that its sender is told and no other agent gets the words."""
    if isinstance(thread, AgentThread):
        agent = topics.config.instances.get(thread.agent)
        return agent is None or agent.channel_id == topics.key.channel_id
    return bool(topics.dispatcher or inbound.command)


def is_for_another_bot(topics: Topics, message: Message) -> bool:
    """Bots that share a group each keep to their own topics, and the first has General."""
    channels = topics.config.channels.items()
    here = [key for key, one in channels if one.group_id == topics.settings.group_id]
    if len(here) == 1 or topics.is_private or addressee(message.text or ""):
        return False
    topic = topic_of(message)
    if topic == GENERAL_TOPIC:
        return here[0] != topics.key.channel_id
    return topics.thread_of(topic) is None
