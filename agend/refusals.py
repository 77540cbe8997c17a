"""The libraries' refusals, as sentences."""

from collections.abc import Iterator
from contextlib import contextmanager

from agend.errors import UserError
from agend.locales import Translator
from memory.errors import Refused
from memory.skills.errors import SkillError

ENGLISH = Translator("en")  # for the command line, and for models


def explain(refusal: Refused, text: Translator) -> str:
    if isinstance(refusal, SkillError):
        return text(f"skills.{refusal.reason}", **refusal.values)
    sentence = text(f"memory.{refusal.reason}", **refusal.values)
    if line := refusal.values.get("line"):
        return text("memory.at_line", line=line, problem=sentence)
    return sentence


@contextmanager
def explained(text: Translator) -> Iterator[None]:
    """Raises a refusal as a `UserError`. It also works as a decorator."""
    try:
        yield
    except Refused as refusal:
        raise UserError(explain(refusal, text)) from None
