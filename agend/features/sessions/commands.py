"""/sessions."""

from dataclasses import dataclass
from functools import partial

from adapters.registry import BACKENDS
from adapters.session import BackendError
from agend.errors import UserError
from agend.features.sessions.finding import Finder, Found
from agend.features.sessions.switching import SwitchConversation, Switching
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.queueing import queue_job
from agend.fleet.slow_replies import SlowReplies
from agend.locales import Translator
from agend.messaging.buttons import Action, Button
from agend.wording import age, clip
from memory.db import Database

SHOWN_OF_A_KIND = 6  # so that an agent's own never crowd out a terminal's
LABEL_CHARS = 32  # of a title. A phone cuts a longer button in the middle


class ChooseConversation(Action, kind="choose_conversation"):
    found: Found


@dataclass(eq=False, repr=False)
class SessionCommands:
    db: Database
    text: Translator
    slow: SlowReplies
    finder: Finder
    switching: Switching

    def install(self, commands: Commands) -> None:
        commands.add("sessions", self._ask, "sessions.command", Group.AGENT, "[TEXT]", first=True)
        commands.add("resume", self._ask, None)
        commands.on_press(ChooseConversation, self._choose)

    def _ask(self, call: Call) -> None:
        self.slow.give(call, partial(self._list, call, call.agent))

    async def _list(self, call: Call, agent: Agent) -> None:
        text, present, wanted = self.text, agent.conversation.session_id, call.args.casefold()
        try:
            found = await self.finder.everywhere(agent.settings)
        except BackendError as error:
            raise self.switching.cannot(error) from None
        others = [
            one
            for one in found
            if one.past.id != present and wanted in f"{one.past.title} {one.past.id}".casefold()
        ]
        if not others:
            key = "sessions.no_match" if wanted else "sessions.none"
            raise UserError(text(key, path=agent.settings.working_directory))
        kinds = ([one for one in others if one.past.by_agend is own] for own in (True, False))
        shown = {one for kind in kinds for one in kind[:SHOWN_OF_A_KIND]}
        now = [
            text("sessions.now", title=one.past.title) for one in found if one.past.id == present
        ]
        more = [text("sessions.more")] if len(shown) < len(others) else []
        rows = [[self._button(agent, one)] for one in others if one in shown]
        words = "\n".join([text("sessions.choose"), *now, *more])
        await self.db.persist(partial(call.reply, words, rows))

    def _button(self, agent: Agent, found: Found) -> Button:
        past = found.past
        other_cli = BACKENDS[found.backend].title if found.backend != agent.settings.backend else ""
        owner = self.finder.histories.other_agent_in(agent, past.id)
        parts = [clip(past.title, LABEL_CHARS), owner, other_cli, age(past.updated, self.text)]
        label = f"{'💬' if past.by_agend else '🖥'} {' · '.join(filter(None, parts))}"
        return Button(label, ChooseConversation(found=found))

    def _choose(self, press: Press, action: ChooseConversation) -> str:
        queue_job(press, SwitchConversation(found=action.found))
        return self.text("sessions.chosen", title=action.found.past.title)
