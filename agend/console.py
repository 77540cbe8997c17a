"""Builds the web console. It is imported when that is first opened, and not before."""

import asyncio
from functools import partial
from typing import get_args

from starlette.types import ASGIApp

from agend import wiring_activity, wiring_knowledge
from agend.app import App
from agend.channels.web.access import Access
from agend.channels.web.drawing import Drawing
from agend.channels.web.inputs import Inputs
from agend.channels.web.pages.agent import AgentPage
from agend.channels.web.pages.diff import DiffPage
from agend.channels.web.pages.fleet import FleetPage
from agend.channels.web.pages.frame import Frame
from agend.channels.web.pages.messages import MessageParts
from agend.channels.web.pages.page import Page
from agend.channels.web.routes import Routes
from agend.channels.web.server import WebServer
from agend.channels.web.tabs import Tabs
from agend.fleet.events import Observed, SessionClosed, Steered, TurnBegan, TurnFinished
from agend.messaging.history import History

_AgentEvent = Observed | SessionClosed | Steered | TurnBegan | TurnFinished


async def build(app: App, access: Access, tabs: Tabs) -> WebServer:
    drawing = await asyncio.to_thread(Drawing, app.text, app.redact)  # it compiles the templates
    _follow(app, tabs)
    return await asyncio.to_thread(WebServer, _application(app, access, tabs, drawing))


def _application(app: App, access: Access, tabs: Tabs, drawing: Drawing) -> ASGIApp:
    text, redact, agents = app.text, app.redact, app.agents
    history, messages = History(app.db), MessageParts(agents)
    pages: dict[str, Page] = {
        "fleet": FleetPage(
            text, redact, agents, app.overview, app.health, app.messages, history, messages, tabs
        ),
        "agent": AgentPage(
            *(text, redact, agents, app.commands, app.journal),
            *(history, messages, app.changes.records, tabs),
        ),
        "diff": DiffPage(text, agents, history),
        "knowledge": wiring_knowledge.page(app),
        "activity": wiring_activity.page(app),
    }
    inputs = Inputs(app.home, text, agents, app.router, tabs)
    frame = Frame(app.config, agents, history, messages)
    return Routes(app.config, access, tabs, drawing, history, inputs, frame, pages).application()


def _follow(app: App, tabs: Tabs) -> None:
    """From now on, what an agent does refreshes the pages that show it."""

    def refresh(event: _AgentEvent) -> None:
        app.db.after_commit(partial(tabs.refresh, event.agent.address.thread))

    app.drafts.has_console = True
    for kind in get_args(_AgentEvent):
        app.bus.subscribe(kind, refresh)
