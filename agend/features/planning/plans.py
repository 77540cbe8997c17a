"""A plan in the chat: asking for one, showing it, and starting, revising or dropping it."""

import re
from dataclasses import dataclass
from uuid import uuid4

from adapters.registry import BACKENDS
from agend.errors import UserError
from agend.features.planning import prompts
from agend.features.planning.state import (
    APPROVED,
    ASKS_FOR_PLAN,
    PLAN_CHARS,
    PLAN_MODE,
    has_feedback_queued,
    is_being_written,
    is_unfinished,
    keep_to_planning,
)
from agend.fleet.agent import Agent
from agend.fleet.bus import Bus
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.events import ConversationCleared, TurnFinished, TurnInterrupted, WorkHeld
from agend.fleet.follow_ups import FollowUps
from agend.fleet.outcome import Addition, Outcomes
from agend.fleet.prompts import asked_by, work_from
from agend.fleet.work import Origin, Work
from agend.locales import Translator
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.chat import Chat
from agend.messaging.messages import Message
from agend.messaging.people import Role
from agend.services.overview.entries import Finding, Standing

PROMPT_KEY = "plan-prompt:"

_TITLED = re.compile(r"\s*(?:#+ |\*\*).*(?:\bplan\b|計[畫劃])", re.IGNORECASE)


class StartPlan(Action, kind="start_plan", role=Role.GUEST):
    plan: str


class RevisePlan(Action, kind="revise_plan", role=Role.GUEST):
    pass


@dataclass(eq=False, repr=False)
class Plans:
    chat: Chat
    text: Translator
    follow_ups: FollowUps

    def install(self, commands: Commands, bus: Bus, outcomes: Outcomes) -> None:
        commands.add(
            "plan", self._command, "planning.command", Group.DAILY, "TEXT", role=Role.GUEST
        )
        commands.on_reply(PROMPT_KEY, self._ask_for_plan, role=Role.GUEST)
        commands.on_press(StartPlan, self._start)
        commands.on_press(RevisePlan, self._revise)
        outcomes.add("planning", self._addition)
        bus.subscribe(TurnFinished, self._turn_finished)
        bus.subscribe(TurnInterrupted, self._turn_interrupted)
        bus.subscribe(WorkHeld, keep_to_planning)
        bus.subscribe(ConversationCleared, lambda cleared: self.drop(cleared.agent))

    def drop(self, agent: Agent) -> str:
        """Ends plan mode, and returns what to say if it was on."""
        if not agent.store.get(PLAN_MODE):
            return ""
        agent.store.set(PLAN_MODE, False)
        self.chat.settle_all(_key_prefix(agent), self.text("planning.dropped"))
        return self.text("planning.off")

    def status(self, agent: Agent) -> str:
        if is_being_written(agent):
            return self.text("planning.status_writing")
        if not agent.store.get(PLAN_MODE):
            return ""
        return self.text("planning.status_waiting" if self._waiting(agent) else "planning.still_on")

    def finding(self, agent: Agent) -> Finding | None:
        if not (line := self.status(agent)):
            return None
        return Finding(Standing.WORKING if is_being_written(agent) else Standing.NEEDS_YOU, line)

    def _command(self, call: Call) -> None:
        agent = call.agent
        if call.args.lower() == "off":
            self._refuse_if_unfinished(agent)
            self.drop(agent)
            call.reply(self.text("planning.off"))
        elif work_from(call.incoming, call.args).text:
            self._ask_for_plan(call)
        elif status := self.status(agent):
            call.reply(status)
        else:
            self.follow_ups.expect(call, self._ask_for_plan)
            key = PROMPT_KEY + uuid4().hex
            call.reply(self.text("planning.prompt"), key=key, asks_for_text=True)

    def _ask_for_plan(self, call: Call) -> None:
        answers_prompt = (call.incoming.replies_to or "").startswith(PROMPT_KEY)
        work = work_from(call.incoming, call.args, with_quote=not answers_prompt)
        call.agent.submit(work.tagged(ASKS_FOR_PLAN, True))
        if reasons := call.agent.reasons_to_wait():
            call.reply(reasons)

    def _start(self, press: Press, action: StartPlan) -> str:
        agent = press.agent
        self._refuse_if_unfinished(agent)
        agent.store.set(PLAN_MODE, False)
        self.chat.settle_all(_key_prefix(agent), self.text("planning.dropped"))  # any other
        work = Work(Origin.PERSON, prompts.start(action.plan)).tagged(APPROVED, True)
        agent.submit(asked_by(press.person, press.address, work))
        if reasons := agent.reasons_to_wait():
            press.reply(reasons)
        return self.text("planning.started")

    def _revise(self, press: Press, _: RevisePlan) -> str:
        """Start keeps working, for a person who thinks better of it."""
        question = self.text("planning.what_to_change")
        press.reply(question, key=PROMPT_KEY + uuid4().hex, asks_for_text=True)
        return question

    def _refuse_if_unfinished(self, agent: Agent) -> None:
        if is_unfinished(agent):
            raise UserError(self.text("planning.unfinished"))

    def _addition(self, finished: TurnFinished) -> Addition | None:
        agent, text = finished.agent, self.text
        if not _was_planning(finished):
            return None
        if not self._has_plan(finished):
            if self._stays_on(finished):
                return Addition(footer=text("planning.still_on"))
            return Addition(
                footer=text("planning.failed" if finished.ended.failure else "planning.off")
            )
        backend = BACKENDS[agent.settings.backend]
        warning = text("planning.not_enforced", backend=backend.title)
        start = Button(text("planning.start"), StartPlan(plan=finished.ended.answer))
        revise = Button(text("planning.revise"), RevisePlan(), Spends.BUTTON)
        return Addition(
            heading="" if _TITLED.match(finished.ended.answer) else text("planning.heading"),
            footer="" if backend.enforces_guards else warning,
            hint=text("planning.hint"),
            buttons=(start, revise),
            key=_key_prefix(agent) + finished.turn.id,
            awaited=True,
        )

    def _turn_finished(self, finished: TurnFinished) -> None:
        agent = finished.agent
        if not _was_planning(finished):
            return
        waiting, newest = self._waiting(agent), _key_prefix(agent) + finished.turn.id
        if newest in waiting:
            agent.store.set(PLAN_CHARS, len(finished.ended.answer))
            if finished.turn.origin is Origin.PERSON:  # who has asked for another
                for key in set(waiting) - {newest}:
                    self.chat.settle(key, self.text("planning.replaced"))
        elif not self._stays_on(finished):
            agent.store.set(PLAN_MODE, False)

    def _turn_interrupted(self, cut_off: TurnInterrupted) -> None:
        agent, work = cut_off.agent, cut_off.turn.work
        if agent.store.get(PLAN_MODE) and work.origin in (Origin.PERSON, Origin.BACKEND):
            self.chat.post(Message(agent.address, self.text("planning.still_on")))

    def _has_plan(self, finished: TurnFinished) -> bool:
        """Background work may bring the plan, or only the news that it has ended."""
        agent, answer = finished.agent, finished.ended.answer
        is_afterword = finished.turn.origin is Origin.BACKEND and self._waiting(agent)
        least = agent.store.get(PLAN_CHARS) if is_afterword else 0
        return finished.completed and len(answer.strip()) > least

    def _stays_on(self, finished: TurnFinished) -> bool:
        """After a turn that gave no plan. Only work with the tag plans again when it is retried."""
        agent, work = finished.agent, finished.turn.work
        if self._waiting(agent):
            return True
        return not finished.cancelled and (
            has_feedback_queued(agent) or not work.tag(ASKS_FOR_PLAN)
        )

    def _waiting(self, agent: Agent) -> list[str]:
        """The messages with a plan that can still be started."""
        return self.chat.buttons.messages(_key_prefix(agent))


def _key_prefix(agent: Agent) -> str:
    return f"plan:{agent.name}:"


def _was_planning(finished: TurnFinished) -> bool:
    agent = finished.agent
    is_over = not finished.retried and finished.turn.origin is not Origin.UPKEEP
    return is_over and agent.planning and agent.store.get(PLAN_MODE)
