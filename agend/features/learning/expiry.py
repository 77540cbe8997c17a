"""Lets go of rules that have waited too long."""

import asyncio
import time

from memory.db import Database
from memory.rules.policy import Rules

PAUSE_SECONDS = 3_600


async def run(db: Database, rules: Rules) -> None:
    while True:
        await db.persist(lambda: rules.expire(time.time()))
        await asyncio.sleep(PAUSE_SECONDS)
