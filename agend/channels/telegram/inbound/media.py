"""Fetches what is attached to a message: a saved file, a transcript, or the reason for neither."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import structlog

from agend.channels.telegram.api import Api, ApiError, ApiProblem
from agend.channels.telegram.inbound.content import Attachment, Medium
from agend.channels.telegram.inbound.speech import SpeechError, transcribe
from agend.channels.telegram.inbound.updates import InboundMessage
from agend.channels.telegram.outbound.pacing import backoff
from agend.channels.telegram.outbound.spool import MB
from agend.channels.telegram.topics.directory import Topics
from agend.errors import UserError
from agend.home import Home
from agend.locales import Translator
from agend.messaging import uploads
from agend.messaging.address import GeneralThread

log = structlog.get_logger()

MAX_DOWNLOAD_BYTES = 20 * MB
DOWNLOAD_ATTEMPTS = 7  # about half a minute
LONGEST_RETRY_SECONDS = 15
_PASSING = (ApiProblem.UNREACHABLE, ApiProblem.UNCERTAIN, ApiProblem.FLOOD)


@dataclass(frozen=True, slots=True)
class Fetched:
    image: Path | None = None
    file: Path | None = None
    speech: str = ""
    quoted_speech: str = ""  # of a voice note that was replied to
    complaint: str = ""


@dataclass(frozen=True, slots=True)
class AttachmentFetcher:
    api: Api
    topics: Topics
    home: Home
    text: Translator
    secrets: Mapping[str, str]
    variables: Mapping[str, str]  # of .env

    async def fetch(self, message: InboundMessage, *, with_quoted: bool) -> list[Fetched]:
        fetched = []
        wanted = (one for one in message.attachments if with_quoted or not one.quoted)
        for number, attachment in enumerate(wanted, 1):
            name = uploads.safe_name(attachment.name)
            unique = f"{number}-{name}" if number > 1 else name
            try:
                fetched.append(await self._fetch(message, attachment, unique))
            except Exception:  # one odd file must not stop its topic
                log.exception("attachment not fetched", thread=message.thread.value)
                fetched.append(self._complain("not_taken"))
        return fetched

    async def _fetch(self, message: InboundMessage, attachment: Attachment, name: str) -> Fetched:
        try:
            if attachment.medium == Medium.VOICE:
                return await self._listen(attachment)
            data = await self._download(attachment)
            is_general = isinstance(message.thread, GeneralThread)
            owner = self.topics.dispatcher if is_general else message.thread
            folder = self.home.uploads / (owner.value if owner else "general")
            if user := self.topics.key.user:  # message ids repeat from one chat to the next
                name = f"{user}-{name}"
            path = await asyncio.to_thread(uploads.save, folder, message.message_id, name, data)
        except ApiError as failure:
            if failure.problem is ApiProblem.TOO_BIG:
                return self._complain("too_big", name=name, limit=MAX_DOWNLOAD_BYTES // MB)
            return self._complain("not_received", name=name, reason=failure.reason)
        except OSError as error:
            return self._complain("not_received", name=name, reason=error.strerror)
        await asyncio.to_thread(uploads.prune, self.home.uploads, time.time())
        return Fetched(image=path) if attachment.medium == Medium.PHOTO else Fetched(file=path)

    async def _listen(self, attachment: Attachment) -> Fetched:
        stt = self.topics.config.stt
        if not stt.enabled:
            return self._complain("voice_off")
        try:
            audio = await self._download(attachment)
            speech = await transcribe(audio, stt, self.secrets, self.variables)
        except (SpeechError, UserError) as error:
            return self._complain("voice_failed", reason=error)
        if not speech:
            return self._complain("voice_empty")
        return Fetched(quoted_speech=speech) if attachment.quoted else Fetched(speech=speech)

    async def _download(self, attachment: Attachment) -> bytes:
        if attachment.size > MAX_DOWNLOAD_BYTES:
            raise ApiError(ApiProblem.TOO_BIG, "file is too big")
        for attempt in range(1, DOWNLOAD_ATTEMPTS):
            try:
                return await self.api.download(attachment.file_id)
            except ApiError as failure:
                if failure.problem not in _PASSING:
                    raise
                await asyncio.sleep(failure.number or backoff(attempt, LONGEST_RETRY_SECONDS))
        return await self.api.download(attachment.file_id)

    def _complain(self, key: str, **values: object) -> Fetched:
        return Fetched(complaint=self.text(f"telegram.{key}", **values))
