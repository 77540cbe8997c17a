"""The page's tabs, its filter, and the list of the tab that is chosen."""

from dataclasses import dataclass

from agend.channels.web.pages.knowledge.choices import TABS, Choices
from agend.channels.web.pages.knowledge.guards import GuardList
from agend.channels.web.pages.knowledge.open_rule import RulePanel
from agend.channels.web.pages.knowledge.reviews import ReviewList
from agend.channels.web.pages.knowledge.rules import RuleList
from agend.channels.web.pages.knowledge.skills import SkillList
from agend.channels.web.pages.knowledge.waiting import WaitingList
from agend.channels.web.pages.page import Part, View, Visit
from agend.fleet.agents import Agents
from agend.locales import Translator
from memory.rules.policy import MAX_RULE_CHARS


@dataclass(eq=False, repr=False)
class KnowledgePage:
    text: Translator
    agents: Agents
    rules: RuleList
    waiting: WaitingList
    guards: GuardList
    skills: SkillList
    reviews: ReviewList
    panel: RulePanel

    def view(self, visit: Visit) -> View:
        choices = Choices.read(visit.query, self.text)
        if visit.is_stream:
            self.panel.prepare()
        parts = {
            "rules": self.rules.parts,
            "waiting": self.waiting.parts,
            "guards": self.guards.parts,
            "skills": self.skills.parts,
            "reviews": self.reviews.parts,
        }[choices.tab]
        regions = {
            "tabs": self._tabs(choices),
            "list": parts(choices),
            "panel": self.panel.parts(choices, visit.person),
        }
        values = {
            "choices": choices,
            "kinds": TABS[choices.tab],
            "agent_names": sorted(self.agents),
            "limit": MAX_RULE_CHARS,
        }
        return View(self.text("web.knowledge"), regions, values)

    def _tabs(self, choices: Choices) -> list[Part]:
        counts = {
            "rules": len(self.rules.rules.active()),
            "waiting": len(self.waiting.items()),
            "guards": len(self.guards.in_force.of(None)),
            "skills": len(self.skills.being_written()),
        }
        links = {tab: Choices(tab, agent=choices.agent).link() for tab in TABS}
        return [
            Part(f"tab-{tab}", "tab", (tab, link, counts.get(tab, 0), tab == choices.tab))
            for tab, link in links.items()
        ]
