"""Counts each use of a skill, once the call that loads it has succeeded."""

from dataclasses import dataclass, field

from adapters.events import Category, ToolFinished, ToolStarted
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.events import Observed, SessionClosed
from agend.services.knowledge.skill_library import SkillLibrary


@dataclass(eq=False, repr=False)
class SkillUses:
    library: SkillLibrary
    _loading: dict[str, dict[str, ToolStarted]] = field(default_factory=dict)  # by agent and call

    def install(self, bus: Bus) -> None:
        bus.subscribe(Observed, self._observe)
        bus.subscribe(SessionClosed, self._forget)

    def _observe(self, seen: Observed) -> None:
        if seen.turn and not seen.turn.counted:
            return  # reading a draft is no use of the skill
        match seen.event:
            case ToolStarted(category=Category.SKILL) as call:
                self._loading.setdefault(seen.agent.name, {})[call.call_id] = call
            case ToolFinished(call_id, ok):
                loaded = self._loading.get(seen.agent.name, {}).pop(call_id, None)
                if loaded and ok:
                    self._count(seen.agent, loaded)

    def _count(self, agent: Agent, call: ToolStarted) -> None:
        namesakes = [skill for skill in self.library.skills_of(agent) if skill.name == call.subject]
        if used := min(namesakes, key=lambda skill: skill.main not in call.paths, default=None):
            self.library.history.count_use(used.location)

    def _forget(self, closed: SessionClosed) -> None:
        self._loading.pop(closed.agent.name, None)
