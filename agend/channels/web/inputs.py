"""What a page sends: words, taps and files. Each goes to the router as the owner's."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from agend.channels.web.tabs import Tabs
from agend.fleet.agents import Agents
from agend.home import Home
from agend.locales import Translator
from agend.messaging import uploads
from agend.messaging.address import WEB, Address, GeneralThread, Thread, parse_thread
from agend.messaging.channel import Receiver
from agend.messaging.messages import Incoming, Tap
from agend.stored import Model

MB = 2**20
MAX_REQUEST_BYTES = 100_000  # redacting more would hold up the fleet
MAX_UPLOAD_BYTES = 20 * MB
MOST_FILES = 10  # with one message
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")

M = TypeVar("M", bound=Model)
_Id = Annotated[str, Field(pattern=r"^[0-9a-z]{1,40}$")]


class _FromPage(Model):
    tray: _Id | None = None  # a page with no conversation shows its own replies under this name

    @property
    def channel(self) -> str:
        return f"{WEB}/{self.tray}" if self.tray else WEB


class Words(_FromPage):
    id: _Id  # the same when the page tries again
    thread: Thread = GeneralThread()
    text: str
    replies_to: str | None = None
    files: Annotated[tuple[str, ...], Field(max_length=MOST_FILES)] = ()


class TokenTap(_FromPage):
    token: str


class ActionPress(_FromPage):
    thread: Thread = GeneralThread()
    kind: str
    data: dict[str, Any]


@dataclass(eq=False, repr=False)
class Inputs:
    home: Home
    text: Translator
    agents: Agents
    router: Receiver
    tabs: Tabs

    async def say(self, request: Request) -> Response:
        said = await self._read(request, Words)
        files = [self._uploaded(said.thread, name) for name in said.files]
        if not (said.text.strip() or files):
            raise HTTPException(400, self.text("web.nothing_to_send"))
        incoming = Incoming(
            f"{WEB}:{said.id}",
            self._address(said.thread, said),
            self.agents.people.at_desk(),
            said.text,
            replies_to=said.replies_to,
            images=tuple(file for file in files if is_picture(file)),
            files=tuple(file for file in files if not is_picture(file)),
        )
        return self._done("", refused=not self.router.receive(incoming))

    async def tap(self, request: Request) -> Response:
        tap = await self._read(request, TokenTap)
        return self._done(
            self.router.tap(Tap(tap.channel, self.agents.people.at_desk(), tap.token))
        )

    async def press(self, request: Request) -> Response:
        press, person = await self._read(request, ActionPress), self.agents.people.at_desk()
        address = self._address(press.thread, press)
        try:
            return self._done(self.router.press(address, person, press.kind, press.data))
        except ValidationError as error:
            raise self._unreadable(error) from None

    async def upload(self, request: Request) -> Response:
        folder = self._folder(parse_thread(request.query_params.get("thread", "")))
        too_large = self.text("web.too_large", limit=MAX_UPLOAD_BYTES // MB)
        data = await self._body(request, MAX_UPLOAD_BYTES, too_large)
        name = request.query_params.get("name", "")
        try:
            path = await asyncio.to_thread(uploads.save, folder, secrets.token_hex(4), name, data)
        except OSError as error:
            raise HTTPException(507, self.text("web.not_stored", reason=error.strerror)) from None
        await asyncio.to_thread(uploads.prune, self.home.uploads, time.time())
        return JSONResponse({"file": path.name})

    def _done(self, toast: str, *, refused: bool = False) -> Response:
        self.tabs.refresh()
        return JSONResponse({"toast": toast, "refused": refused})

    def _address(self, thread: Thread, sent: _FromPage) -> Address:
        """A page may outlast its agent, and what was typed on it must not vanish."""
        if not (isinstance(thread, GeneralThread) or self.agents.at(thread)):
            raise HTTPException(404, self.text("web.agent_gone"))
        return Address(thread, sent.channel)

    def _folder(self, thread: Thread) -> Path:
        if (agent := self.agents.at(thread)) is None:
            raise HTTPException(404, self.text("web.agent_gone"))
        return self.home.uploads / agent.name

    def _uploaded(self, thread: Thread, name: str) -> Path:
        folder = self._folder(thread)
        if found := next((path for path in folder.glob("*") if path.name == name), None):
            return found
        raise HTTPException(404, self.text("web.upload_gone"))

    async def _read(self, request: Request, model: type[M]) -> M:
        too_long = self.text("web.too_long", limit=MAX_REQUEST_BYTES // 1000)
        try:
            return model.model_validate_json(await self._body(request, MAX_REQUEST_BYTES, too_long))
        except ValidationError as error:
            raise self._unreadable(error) from None

    async def _body(self, request: Request, limit: int, refusal: str) -> bytes:
        too_large = HTTPException(413, refusal)
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
        return bytes(body)

    def _unreadable(self, error: ValidationError) -> HTTPException:
        first = error.errors()[0]
        reason = ": ".join([*map(str, first["loc"]), first["msg"]])
        return HTTPException(400, self.text("web.unreadable", reason=reason))


def is_picture(file: Path) -> bool:
    return file.suffix.lower() in PICTURES
