"""The console's addresses. Asked for as an event stream, a page's address keeps it current."""

import asyncio
import secrets
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, ExceptionHandler

from agend.channels.web.access import SESSION_SECONDS, Access
from agend.channels.web.drawing import STATIC, Drawing
from agend.channels.web.inputs import MAX_UPLOAD_BYTES, MB, MOST_FILES, Inputs, is_picture
from agend.channels.web.live import MOST_STREAMS, PageStream
from agend.channels.web.pages.frame import Frame
from agend.channels.web.pages.page import Page, View, Visit
from agend.channels.web.protection import COOKIE, Protection
from agend.channels.web.tabs import Tabs
from agend.config.live import LiveConfig
from agend.errors import UserError
from agend.messaging.history import History
from agend.stored import read_ahead

_STREAM = "text/event-stream"
# Each page's template, by its address.
PAGES = {
    "/": "fleet",
    "/agents/{agent}": "agent",
    "/general": "agent",
    "/diffs/{message:int}": "diff",
    "/knowledge": "knowledge",
    "/activity": "activity",
}


@dataclass(eq=False, repr=False)
class Routes:
    config: LiveConfig
    access: Access
    tabs: Tabs
    drawing: Drawing
    history: History
    inputs: Inputs
    frame: Frame
    pages: Mapping[str, Page]

    def application(self) -> ASGIApp:
        public = [Route("/enter", self._enter), Mount("/static", StaticFiles(directory=STATIC))]
        private = [
            *(Route(path, partial(self._page, name)) for path, name in PAGES.items()),
            Route("/files/{message:int}/{number:int}", self._file),
            Route("/say", self.inputs.say, methods=["POST"]),
            Route("/tap", self.inputs.tap, methods=["POST"]),
            Route("/press", self.inputs.press, methods=["POST"]),
            Route("/upload", self.inputs.upload, methods=["POST"]),
        ]
        failures = (HTTPException, UserError, ClientDisconnect, sqlite3.OperationalError, Exception)
        handlers: dict[object, ExceptionHandler] = dict.fromkeys(failures, self._explain)
        return Protection(
            self.config,
            self.access,
            Starlette(routes=public, exception_handlers=handlers),
            Starlette(routes=private, exception_handlers=handlers),
            lambda request, status, key: self._refuse(request, status, self.config.text(key)),
        )

    async def _enter(self, request: Request) -> Response:
        """A link that is only looked at, with HEAD, is not used up."""
        key = request.query_params.get("key", "") if request.method == "GET" else ""
        if (entry := self.access.exchange(key)) is None:
            raise HTTPException(401, self.config.text("web.link_used"))
        secret, path = entry
        tunnel = urlsplit(self.config.current.web.url or "")
        is_secure = (tunnel.scheme, tunnel.netloc) == ("https", request.headers["host"].lower())
        response = RedirectResponse(path, 303)
        response.set_cookie(
            COOKIE,
            secret,
            max_age=SESSION_SECONDS,
            path=self.access.root,
            secure=is_secure,
            httponly=True,
            samesite="strict",
        )
        return response

    async def _page(self, name: str, request: Request) -> Response:
        """As JSON it says only whether its stream can be had, and in which language."""
        text, is_stream = self.config.text, _wants(request, _STREAM)
        if not (is_stream or _wants(request, "application/json")):
            whole = partial(self._whole, name, first := self._view(name, request))
            return HTMLResponse(await asyncio.to_thread(whole) if first.is_long else whole())
        if len(self.tabs.open) >= MOST_STREAMS:
            raise HTTPException(429, text("web.too_many_tabs", limit=MOST_STREAMS))
        if is_stream:
            view = partial(self._view_if_allowed, name, request, text.locale)
            return PageStream(self.tabs, view, partial(self.drawing.part, name))
        self._view(name, request)
        return JSONResponse({"locale": text.locale})

    def _whole(self, name: str, view: View) -> str:
        tray = "" if view.thread else secrets.token_hex(8)
        limits = {
            "files": MOST_FILES,
            "bytes": MAX_UPLOAD_BYTES,
            "megabytes": MAX_UPLOAD_BYTES // MB,
        }
        root, thread = self.access.root, view.thread
        return self.drawing.page(name, view, root=root, limits=limits, thread=thread, tray=tray)

    def _view(self, name: str, request: Request) -> View:
        query = {**request.query_params, **request.path_params}
        visit = Visit(query, self.frame.agents.people.at_desk(), _wants(request, _STREAM))
        with read_ahead(self.history.db):
            return self.frame.around(self.pages[name].view(visit), visit)

    def _view_if_allowed(self, name: str, request: Request, locale: str) -> View | None:
        """In another language the whole page is out of date, and the tab loads it anew."""
        if not self.access.admits(request.cookies[COOKIE]) or locale != self.config.text.locale:
            return None
        try:
            return self._view(name, request)
        except UserError:
            return None

    async def _file(self, request: Request) -> Response:
        """Only a picture is shown. Any other file, as an agent wrote it, is saved."""
        message = self.history.find(request.path_params["message"])
        files = dict(enumerate(message.files if message else ()))
        if not ((file := files.get(request.path_params["number"])) and file.is_file()):
            raise UserError(self.config.text("web.file_gone"))
        if is_picture(file):
            return FileResponse(file, filename=file.name, content_disposition_type="inline")
        return FileResponse(file, filename=file.name, media_type="application/octet-stream")

    async def _explain(self, request: Request, error: Exception) -> Response:
        text = self.config.text
        match error:
            case HTTPException(status_code=404, detail="Not Found"):
                return self._refuse(request, 404, text("web.no_such_page"))
            case HTTPException():
                return self._refuse(request, error.status_code, error.detail)
            case UserError():
                return self._refuse(request, 404, str(error))
            case sqlite3.OperationalError():
                return self._refuse(request, 507, text("web.not_stored", reason=error))
        return self._refuse(request, 500, text("fleet.internal_error"))

    def _refuse(self, request: Request, status: int, reason: str) -> Response:
        if request.method == "POST" or _wants(request, "application/json"):
            return JSONResponse({"error": reason}, status)
        root = f"{request.scope['root_path']}/" if request.scope.get("root_path") else ""
        view = View(self.config.text("web.signed_out_title" if status == 401 else "web.sorry"), {})
        html = self.drawing.page("refusal", view, reason=reason, status=status, root=root)
        return HTMLResponse(html, status)


def _wants(request: Request, media_type: str) -> bool:
    return request.headers.get("accept") == media_type
