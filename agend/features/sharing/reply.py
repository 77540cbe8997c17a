"""The `reply` tool: text and files from an agent to its own topic."""

import asyncio
from functools import partial
from pathlib import Path

from pydantic import Field

from adapters.redaction.redactor import MASK
from agend.errors import UserError
from agend.features.sharing.boundary import Boundary, holds_a_secret
from agend.features.sharing.copies import keep
from agend.fleet.tools import Arguments, Texts, Tool, ToolSet, offer
from agend.fleet.agent import Agent
from agend.fleet.channel import Message, Priority
from agend.fleet.fleet import Fleet
from agend.fleet.store import persist

MAX_FILES = 10


class Reply(Arguments):
    text: str = Field("", description="Markdown.")
    files: Texts = Field(
        default_factory=list, max_length=MAX_FILES, description="Paths in your own directory."
    )


async def reply(agent: Agent, args: Reply) -> str:
    """All of it is sent, or none. What is sent is the copy that was checked."""
    if not (args.text or args.files):
        raise UserError("Give text, files or both.")
    fleet = agent.fleet
    copy = partial(_checked_copy, fleet, Boundary.around(agent))
    files = tuple([await asyncio.to_thread(copy, name) for name in args.files])
    message = Message(agent.place, args.text, Priority.ANSWER, markdown=True, files=files)
    await persist(fleet.db, partial(fleet.chat.post, message))
    sent = "Sent. Do not repeat it in your last message."
    masked = fleet.redact(args.text) != args.text
    return f"{sent} What looked like a secret in the text is shown as {MASK}." if masked else sent


def _checked_copy(fleet: Fleet, boundary: Boundary, name: str) -> Path:
    data = boundary.read(name)
    if holds_a_secret(data, fleet.redact.real):
        raise UserError(f"{name} seems to hold a secret, so nothing was sent.")
    return keep(fleet.home, fleet.redact(Path(name).name), data)


def install(fleet: Fleet) -> None:
    description = (
        "Send the person files, or a note in the middle of a turn. "
        "Your last message reaches them without it."
    )
    offer(fleet, [Tool("reply", description, ToolSet.MINIMAL, Reply, reply)])
