"""What every bot and chat is built from."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from adapters.redaction.redactor import Redactor
from agend.channels.telegram.followers import Followers
from agend.channels.telegram.outbound.allowance import Clock
from agend.channels.telegram.outbound.spool import Spool
from agend.home import Home
from agend.locales import Translator
from agend.messaging.addressees import Addressees
from agend.messaging.people import People
from agend.stored import Store
from memory.db import Database


@dataclass(eq=False, repr=False)
class Shared:
    db: Database
    home: Home
    text: Translator
    redactor: Redactor
    people: People
    addressees: Addressees
    secrets: Mapping[str, str]
    clock: Clock = time.monotonic
    saving: asyncio.Lock = field(default_factory=asyncio.Lock)  # of fleet.yaml

    @cached_property
    def spool(self) -> Spool:
        return Spool(self.home.root / "outgoing", self.text)

    @property
    def followers(self) -> Followers:
        return Followers(Store(self.db), self.people)
