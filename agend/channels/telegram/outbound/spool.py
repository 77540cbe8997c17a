"""The files that wait to be sent. They are the channel's own, so the originals may go."""

import asyncio
import io
import shutil
import uuid
from collections.abc import Sequence, Set
from pathlib import Path
from typing import BinaryIO

from agend.channels.telegram.outbound.parts import File, Part
from agend.channels.telegram.outbound.styled import encodable, styled
from agend.locales import Translator

MB = 1024 * 1024
MAX_UPLOAD_BYTES = 50 * MB
MAX_PHOTO_BYTES = 10 * MB
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


class Spool:
    def __init__(self, folder: Path, text: Translator) -> None:
        self._folder = folder
        self._text = text
        self._names: list[str] = []  # of the latest copies, which the outbox may not list yet
        self.staged: list[Part] = []

    async def stage(self, files: Sequence[Path]) -> None:
        """Copy the next message's files, and leave their parts in `staged`."""
        self._names = [uuid.uuid4().hex for _ in files]
        self.staged = await asyncio.to_thread(list, map(self._attach, files, self._names))

    def open(self, file: File) -> BinaryIO:
        if not file.copy:
            return io.BytesIO(file.content.encode())
        return (self._folder / file.copy).open("rb")

    def discard(self, file: File) -> None:
        (self._folder / file.copy).unlink(missing_ok=True)

    def sweep(self, in_use: Set[str]) -> None:
        for copy in self._folder.glob("*"):
            if copy.name not in in_use and copy.name not in self._names:
                copy.unlink(missing_ok=True)

    def _attach(self, path: Path, copy: str) -> Part:
        """The file as a part, or a line that says why it cannot be one."""
        name = encodable(path.name)
        try:
            size = path.stat().st_size
            if not path.is_file() or not size:
                return Part(styled(self._text("telegram.file_empty", name=name)))
            if size > MAX_UPLOAD_BYTES:
                limit = MAX_UPLOAD_BYTES // MB
                return Part(styled(self._text("telegram.too_big_to_send", name=name, limit=limit)))
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                (self._folder / copy).hardlink_to(path)  # costs no time or room, where it works
            except OSError:
                shutil.copyfile(path, self._folder / copy)
        except OSError as error:
            return Part(styled(self._text("telegram.not_sent", name=name, reason=error.strerror)))
        photo = path.suffix.lower() in PHOTO_SUFFIXES and size <= MAX_PHOTO_BYTES
        return Part(file=File(name, copy=copy, photo=photo))
