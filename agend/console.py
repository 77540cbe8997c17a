"""Builds the web console. It is imported when that is first opened, and not before."""

import asyncio
from functools import partial
from typing import get_args

from starlette.types import ASGIApp

from agend.app import App
from agend.channels.web.access import Access
from agend.channels.web.drawing import Drawing
from agend.channels.web.inputs import Inputs
from agend.channels.web.pages.activity.page import ActivityPage
from agend.channels.web.pages.agent import AgentPage
from agend.channels.web.pages.diff import DiffPage
from agend.channels.web.pages.fleet import FleetPage
from agend.channels.web.pages.frame import Frame
from agend.channels.web.pages.knowledge.guards import GuardList
from agend.channels.web.pages.knowledge.open_rule import RulePanel
from agend.channels.web.pages.knowledge.page import KnowledgePage
from agend.channels.web.pages.knowledge.previews import Previews
from agend.channels.web.pages.knowledge.reviews import ReviewList
from agend.channels.web.pages.knowledge.rules import RuleList
from agend.channels.web.pages.knowledge.skills import SkillList
from agend.channels.web.pages.knowledge.waiting import WaitingList
from agend.channels.web.pages.messages import MessageParts
from agend.channels.web.pages.page import Page
from agend.channels.web.pages.standings import Standings
from agend.channels.web.routes import Routes
from agend.channels.web.server import WebServer
from agend.channels.web.tabs import Tabs
from agend.fleet.events import Observed, SessionClosed, Steered, TurnBegan, TurnFinished
from agend.messaging.history import History
from agend.services.schedules.store import ScheduleStore
from agend.services.usage.subscriptions import UsedUpAccounts
from agend.stored import Store
from reflection.review.reviewer import Reviewer

_AgentEvent = Observed | SessionClosed | Steered | TurnBegan | TurnFinished


async def build(app: App, access: Access, tabs: Tabs) -> WebServer:
    drawing = await asyncio.to_thread(Drawing, app.text, app.redact)  # it compiles the templates
    server = await asyncio.to_thread(WebServer, _application(app, access, tabs, drawing))
    _follow(app, tabs)
    return server


def _application(app: App, access: Access, tabs: Tabs, drawing: Drawing) -> ASGIApp:
    text, redact, agents = app.text, app.redact, app.agents
    history, messages = History(app.db), MessageParts(agents)
    standings = Standings(agents, app.overview)
    pages: dict[str, Page] = {
        "fleet": FleetPage(
            text, redact, agents, standings, app.health, app.messages, history, messages, tabs
        ),
        "agent": AgentPage(
            *(text, redact, agents, standings, app.commands, app.journal),
            *(history, messages, app.changes.records, tabs),
        ),
        "diff": DiffPage(text, agents, history),
        "knowledge": _knowledge(app),
        "activity": _activity(app),
    }
    inputs = Inputs(app.home, text, agents, app.router, tabs)
    frame = Frame(app.config, agents, standings, history, messages)
    return Routes(app.config, access, tabs, drawing, history, inputs, frame, pages).application()


def _knowledge(app: App) -> KnowledgePage:
    text, agents, knowledge, rules = app.text, app.agents, app.knowledge, app.knowledge.rules
    previews = Previews(text, app.redact, app.skill_proposals)
    waiting = WaitingList(text, agents, knowledge, previews)
    guards = GuardList(text, app.redact, agents, rules, app.guards)
    skills = SkillList(text, knowledge.proposals, app.skills.history, previews, waiting)
    reviews = ReviewList(text, agents, app.journal, Reviewer(knowledge, app.journal))
    panel = RulePanel(text, agents, rules, app.guard_offers, guards)
    listed = RuleList(text, agents, rules)
    return KnowledgePage(text, agents, listed, waiting, guards, skills, reviews, panel)


def _activity(app: App) -> ActivityPage:
    used_up, schedules = UsedUpAccounts(Store(app.db), app.clock), ScheduleStore(app.db)
    return ActivityPage(
        *(app.config, app.redact, app.agents, app.meter, app.daily_limit),
        *(used_up, schedules, app.task_board),
    )


def _follow(app: App, tabs: Tabs) -> None:
    """From now on, what an agent does refreshes the pages that show it."""

    def refresh(event: _AgentEvent) -> None:
        app.db.after_commit(partial(tabs.refresh, event.agent.address.thread))

    app.drafts.has_console = True
    for kind in get_args(_AgentEvent):
        app.bus.subscribe(kind, refresh)
