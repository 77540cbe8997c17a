"""Refusals, as sentences: the chat's in its language, and the rest in English."""

from collections.abc import Iterator
from contextlib import contextmanager

from agend.errors import UserError
from agend.locales import Translator
from memory.errors import Declined

ENGLISH = Translator("en")  # for the command line, and for models
NOT_RUN = "[AgEnD] No part of this call ran."  # opens what a gate tells a model


def explain(refusal: Declined, text: Translator) -> str:
    sentence = text(f"{refusal.area}.{refusal.reason}", **refusal.values)
    if refusal.area == "memory" and (line := refusal.values.get("line")):
        return text("memory.at_line", line=line, problem=sentence)
    return sentence


@contextmanager
def explained(text: Translator) -> Iterator[None]:
    """Raises a refusal as a `UserError`."""
    try:
        yield
    except Declined as refusal:
        raise UserError(explain(refusal, text)) from None
