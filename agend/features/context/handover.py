"""`/backend`: the work moves to another CLI or account, with its summary, last turns and memory."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from adapters.events import Cause, Failure
from adapters.registry import BACKENDS, is_installed
from agend.errors import UserError
from agend.features.context.summaries import Summaries
from agend.fleet.accounts import Account, profiles_of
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

MOST_PROFILE_BUTTONS = 6

_REFUSALS = {Cause.NOT_INSTALLED: "not_installed", Cause.NOT_LOGGED_IN: "not_logged_in"}


class ContinueOn(Action, kind="handover"):
    backend: str
    then: Work | None = None
    profile: str | None = None  # None keeps the one that the agent has there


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

    def buttons(
        self, agent: Agent, then: Work | None = None, without: Collection[Account] = ()
    ) -> list[Button]:
        """One for each other profile and installed backend. `then` is the turn to take there."""
        settings, label = agent.settings, partial(self.text, "context.continue_on")
        profiles = [one for one in self._other_profiles(agent) if one not in without]
        buttons = [
            Button(
                label(backend=one.title) if one.profile else self.text("context.continue_usual"),
                ContinueOn(backend=one.backend, then=then, profile=one.profile),
                fleet_wide=one != Account.of(agent.configured, one.backend),  # it may be anybody's
            )
            for one in profiles[:MOST_PROFILE_BUTTONS]
        ]
        for name in settings.backends:
            launch = self.backends.launch(settings, name)
            if name != settings.backend and is_installed(name, launch):
                title = Account.of(settings, name).title
                buttons.append(Button(label(backend=title), ContinueOn(backend=name, then=then)))
        return buttons

    def _other_profiles(self, agent: Agent) -> list[Account]:
        """fleet.yaml's choice first, which is the only way to the usual login."""
        now = Account.of(agent.settings)
        written = Account.of(agent.configured, now.backend).profile
        names = dict.fromkeys([written, *profiles_of(self.backends.home, now.backend)])
        return [Account(now.backend, name) for name in names if name != now.profile]

    def _choose(self, call: Call) -> None:
        agent, wanted = call.agent, call.args.lower()
        if not wanted:
            now = self.text("context.on_backend", backend=Account.of(agent.settings).title)
            return call.reply(now, [[button] for button in self.buttons(agent)])
        known = agent.settings.backends
        exact = [name for name in known if wanted == name.lower()]
        for name in exact or known:
            title = BACKENDS[name].title.lower()
            if wanted in (name.lower(), title, title.split()[0]):
                return queue_job(call, Handover(backend=name))
        raise UserError(self.text("context.unknown_backend", known=", ".join(known)))

    async def _hand_over(self, agent: Agent, job: Handover, to: Address) -> LastStep:
        refuse_if_attached(agent, self.text)
        if job.backend not in (known := agent.settings.backends):  # it has left fleet.yaml
            raise UserError(self.text("context.unknown_backend", known=", ".join(known)))
        there = agent.settings_on(job.backend)
        if job.profile is not None:
            if job.profile == "" and Account.of(agent.configured, job.backend).profile:
                raise UserError(self.text("fleet.stale_button"))  # it has since been given one
            there = there.with_profile(job.backend, job.profile)
        account = Account.of(there)
        if moves := account != Account.of(agent.settings):
            if failure := (await (await self.backends.get(there)).probe()).failure:
                again = [[button] for button in self.buttons(agent, job.then)] if job.then else []
                why = self._why_not(account.title, account.with_remedy(failure))
                return partial(self.chat.post, Message(to, why, Priority.REPLY), again)
            await self.summaries.update(agent, moving_to=there)  # the old one may be out of quota
            await self.sessions.leave(agent)

        def move() -> None:
            if moves:
                agent.conversation = Conversation(reason=Reason.HANDOVER)
                agent.override_backend(job.backend)
                if job.profile is not None:
                    agent.override_profile(job.backend, job.profile)
            if job.then:
                self.retries.resubmit(agent, job.then)
            else:
                key = "context.moved" if moves else "context.on_backend"
                self.chat.post(Message(to, self.text(key, backend=account.title), Priority.REPLY))

        return move

    def _why_not(self, title: str, failure: Failure) -> str:
        key = _REFUSALS.get(failure.cause, "unusable")
        why = self.text(f"context.{key}", backend=title, detail=failure.detail)
        return f"{why}\n{self.text('context.fix', fix=failure.fix)}" if failure.fix else why


def _press(press: Press, action: ContinueOn) -> str:
    job = Handover(backend=action.backend, then=action.then, profile=action.profile)
    queue_job(press, job, first=True)
    profile = Account.of(press.agent.settings, action.backend).profile
    account = Account(action.backend, profile if action.profile is None else action.profile)
    return press.text("context.moving", backend=account.title)
