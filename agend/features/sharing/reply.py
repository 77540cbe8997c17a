"""The `reply` tool: text and files from an agent to its own topic."""

import asyncio
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import Field

from adapters.redaction.redactor import MASK, Redactor
from agend.errors import UserError
from agend.features.sharing.copies import Copies
from agend.features.sharing.policy import FilePolicy
from agend.features.sharing.scanning import holds_a_secret, scan
from agend.fleet.agent import Agent
from agend.fleet.spec import Specs
from agend.fleet.tools import Arguments, Texts, Tool, Toolbox, ToolSet
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from memory.db import Database

MAX_FILES = 10


class ReplyArgs(Arguments):
    text: str = Field("", description="Markdown.")
    files: Texts = Field(
        default_factory=list, max_length=MAX_FILES, description="Paths in your own directory."
    )


@dataclass(eq=False, repr=False)
class ReplyTool:
    copies: Copies
    db: Database
    chat: Chat
    redact: Redactor
    specs: Specs

    def install(self, toolbox: Toolbox) -> None:
        description = (
            "Send the person files, or a note in the middle of a turn. "
            "Your last message reaches them without it."
        )
        toolbox.add(Tool("reply", description, ToolSet.MINIMAL, ReplyArgs, self._reply))

    async def _reply(self, agent: Agent, args: ReplyArgs) -> str:
        """All of it is sent, or none. What is sent is the copy that was checked."""
        if not (args.text or args.files):
            raise UserError("Give text, files or both.")
        policy = FilePolicy.of(agent, self.specs)
        files = tuple([await self._checked_copy(policy, name) for name in args.files])
        message = Message(agent.address, args.text, Priority.ANSWER, markdown=True, files=files)
        await self.db.persist(partial(self.chat.post, message))
        sent = "Sent. Do not repeat it in your last message."
        if self.redact(args.text) == args.text:
            return sent
        return f"{sent} What looked like a secret in the text is shown as {MASK}."

    async def _checked_copy(self, policy: FilePolicy, name: str) -> Path:
        data = await asyncio.to_thread(policy.read, name)
        if await asyncio.to_thread(scan, partial(holds_a_secret, self.redact.real), data):
            raise UserError(f"{name} seems to hold a secret, so nothing was sent.")
        return await self.copies.keep(self.redact(Path(name).name), data)
