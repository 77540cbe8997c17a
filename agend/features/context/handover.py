"""`/backend`: the work moves to another CLI, with its summary, last turns and memory."""

from dataclasses import dataclass
from functools import partial

from adapters.events import Cause, Failure
from adapters.registry import BACKENDS, is_installed
from agend.errors import UserError
from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.fleet.backends import Backends
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.conversation import Conversation, Reason
from agend.fleet.jobs import Jobs, LastStep
from agend.fleet.queueing import queue_job, refuse_if_attached
from agend.fleet.retries import Retries
from agend.fleet.sessions import SessionManager
from agend.fleet.work import Handover, Work
from agend.locales import Translator
from agend.messaging.address import Address
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority

_REFUSALS = {Cause.NOT_INSTALLED: "not_installed", Cause.NOT_LOGGED_IN: "not_logged_in"}


class ContinueOn(Action, kind="handover"):
    backend: str
    then: Work | None = None


@dataclass(eq=False, repr=False)
class Handovers:
    chat: Chat
    text: Translator
    backends: Backends
    sessions: SessionManager
    retries: Retries
    summaries: Summaries

    def install(self, commands: Commands, jobs: Jobs) -> None:
        commands.add("backend", self._choose, "context.about_backend", Group.AGENT, "[NAME]")
        commands.on_press(ContinueOn, _press)
        jobs.add(Handover, self._hand_over)

    def buttons(self, agent: Agent, then: Work | None = None) -> list[Button]:
        """One for each other installed backend. `then` is the turn to take once there."""
        settings, label = agent.settings, partial(self.text, "context.continue_on")
        return [
            Button(label(backend=entry.title), ContinueOn(backend=name, then=then))
            for name, entry in BACKENDS.items()
            if name != settings.backend and is_installed(name, self.backends.launch(settings, name))
        ]

    def _choose(self, call: Call) -> None:
        agent, wanted = call.agent, call.args.lower()
        if not wanted:
            now = self.text("context.on_backend", backend=BACKENDS[agent.settings.backend].title)
            return call.reply(now, [[button] for button in self.buttons(agent)])
        for name, entry in BACKENDS.items():
            if wanted in (name, entry.title.lower(), entry.title.lower().split()[0]):
                return queue_job(call, Handover(backend=name))
        raise UserError(self.text("context.unknown_backend", known=", ".join(BACKENDS)))

    async def _hand_over(self, agent: Agent, job: Handover, to: Address) -> LastStep:
        refuse_if_attached(agent, self.text)
        name, title = job.backend, BACKENDS[job.backend].title
        if moves := name != agent.settings.backend:
            if failure := (await (await self.backends.get(agent.settings, name)).probe()).failure:
                again = [[button] for button in self.buttons(agent, job.then)] if job.then else []
                refusal = Message(to, self._why_not(title, failure), Priority.REPLY)
                return partial(self.chat.post, refusal, again)
            await self.summaries.update(agent, backend=name)  # the old one may be out of quota
            await self.sessions.leave(agent)

        def move() -> None:
            if moves:
                agent.conversation = Conversation(reason=Reason.HANDOVER)
                agent.override_backend(name)
            if job.then:
                self.retries.resubmit(agent, job.then)
            else:
                said = self.text("context.moved" if moves else "context.on_backend", backend=title)
                self.chat.post(Message(to, said, Priority.REPLY))

        return move

    def _why_not(self, title: str, failure: Failure) -> str:
        key = _REFUSALS.get(failure.cause, "unusable")
        why = self.text(f"context.{key}", backend=title, detail=failure.detail)
        return f"{why}\n{self.text('context.fix', fix=failure.fix)}" if failure.fix else why


def _press(press: Press, action: ContinueOn) -> str:
    queue_job(press, Handover(backend=action.backend, then=action.then), first=True)
    return press.text("context.moving", backend=BACKENDS[action.backend].title)
