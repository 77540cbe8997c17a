"""Builds the console's Knowledge page."""

from agend.app import App
from agend.channels.web.pages.knowledge.guards import GuardList
from agend.channels.web.pages.knowledge.open_rule import RulePanel
from agend.channels.web.pages.knowledge.page import KnowledgePage
from agend.channels.web.pages.knowledge.previews import Previews
from agend.channels.web.pages.knowledge.reviews import ReviewList
from agend.channels.web.pages.knowledge.rules import RuleList
from agend.channels.web.pages.knowledge.skills import SkillList
from agend.channels.web.pages.knowledge.waiting import WaitingList
from reflection.review.reviewer import Reviewer


def page(app: App) -> KnowledgePage:
    text, agents, knowledge, rules = app.text, app.agents, app.knowledge, app.knowledge.rules
    previews = Previews(text, app.redact, app.skill_proposals)
    waiting = WaitingList(text, agents, knowledge, previews)
    guards = GuardList(text, app.redact, agents, rules, app.guards)
    skills = SkillList(text, knowledge.proposals, app.skills.history, previews, waiting)
    reviews = ReviewList(text, agents, app.journal, Reviewer(knowledge, app.journal))
    panel = RulePanel(text, agents, rules, app.guard_offers, guards)
    listed = RuleList(text, agents, rules)
    return KnowledgePage(text, agents, listed, waiting, guards, skills, reviews, panel)
