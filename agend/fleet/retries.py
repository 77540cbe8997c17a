"""Work that a button may send later. Its secrets wait in memory, and never on disk."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from adapters.redaction.redactor import MASK
from agend.fleet.agent import Agent
from agend.fleet.work import Work
from agend.locales import Translator
from agend.messaging.buttons import Action
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.messaging.people import Role
from agend.stored import Key

MAX_ORIGINALS = 200
MASK_NOTE = (
    f"[AgEnD] {MASK} stands for a value that AgEnD did not keep. Never use it as the value: "
    "take the real one from your conversation or files, or ask for it."
)
_ORIGINAL = Key[str]("original", "")


class Continue(Action, kind="continue", role=Role.GUEST):
    agent: str
    work: Work


class StartAnew(Continue, kind="start_anew"):
    """`/new`, and then the same request."""


def explain_masks(text: str) -> str:
    """For text that an agent will act on."""
    return f"{text}\n\n{MASK_NOTE}" if MASK in text and MASK_NOTE not in text else text


class Retries:
    def __init__(self, chat: Chat, text: Translator, redact: Callable[[str], str]) -> None:
        self._chat = chat
        self._text = text
        self._redact = redact
        self._originals: dict[str, str] = {}

    def put_aside(self, work: Work) -> Work:
        """A copy that may be stored."""
        redacted = work.redacted(self._redact)
        if redacted.text == work.text:
            return redacted
        key = uuid4().hex
        self._originals[key] = work.text
        if len(self._originals) > MAX_ORIGINALS:
            del self._originals[next(iter(self._originals))]
        return redacted.tagged(_ORIGINAL, key)

    def resubmit(self, agent: Agent, work: Work, *, first: bool = True) -> None:
        """Queue work that was put aside. It is whole again or, after a restart, both are told."""
        original = self._originals.get(work.tag(_ORIGINAL))
        text = original or explain_masks(work.text)
        agent.submit(replace(work.tagged(_ORIGINAL, ""), text=text), first=first)
        if not original and MASK in text:
            self._chat.post(Message(agent.address, self._text("turn.secret_not_kept")))
