"""For a command or button whose answer takes a moment: it reads files, or asks a CLI."""

from dataclasses import dataclass
from functools import partial

import structlog

from agend.background import Background, Routine
from agend.errors import UserError
from agend.fleet.commands import Context
from memory.db import Database

log = structlog.get_logger()


@dataclass(eq=False, repr=False)
class SlowReplies:
    db: Database
    background: Background

    def give(self, asked: Context, reply: Routine) -> None:
        """As from a handler, a `UserError` is shown to the person."""
        self.background.spawn(partial(self._run, asked, reply), is_reply=True)

    async def _run(self, asked: Context, reply: Routine) -> None:
        try:
            await reply()
            return
        except UserError as error:
            refusal = str(error)
        except Exception:
            log.exception("a command or button failed")
            refusal = asked.text("fleet.internal_error")
        await self.db.persist(partial(asked.reply, refusal))
