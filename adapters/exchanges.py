"""Finds the last thing that was asked in a conversation, and its answer."""

from collections.abc import Iterable
from pathlib import Path

from adapters.events import AssistantText, Event, UserMessage
from adapters.history import Exchange
from adapters.tail import events_near_end

TAIL_BYTES = (2**18, 2**22, 2**25)  # how far back to look for a prompt, at each try


def last_exchange_in(transcript: Path) -> Exchange:
    """Blocks."""
    for size in TAIL_BYTES:
        exchange = last_exchange_of(events_near_end(transcript, size))
        if exchange.prompt:
            break
    return exchange


def last_exchange_of(events: Iterable[Event]) -> Exchange:
    exchange = Exchange()
    for event in events:
        if isinstance(event, UserMessage):
            exchange = Exchange(event.text)
        elif isinstance(event, AssistantText):
            exchange = Exchange(exchange.prompt, event.text)
    return exchange
