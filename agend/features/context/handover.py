"""`/backend`: the work moves to another CLI, with its summary, last turns and memory."""

from functools import partial

from adapters.events import Cause
from adapters.registry import BACKENDS, is_installed
from adapters.session import Launch
from agend.errors import UserError
from agend.features.context.jobs import asker, queue_job, refuse_if_attached
from agend.features.context.resume import Reason
from agend.features.context.summaries import Summaries
from agend.fleet.agent import Agent
from agend.messaging.buttons import Action
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Work
from agend.fleet.store import persist
from agend.fleet.tables import Call, Command, Press


def install(fleet: Fleet, summaries: Summaries) -> None:
    fleet.tables.commands["backend"] = Command(_choose, "context.about_backend")
    fleet.tables.actions["handover"] = _press
    fleet.tables.jobs["handover"] = partial(_hand_over, summaries)


def offers(agent: Agent, then: Work | None = None) -> list[Action]:
    """A button for each other installed backend. `then` is the turn to take once there."""
    data = {"then": then.to_json()} if then else {}
    return [
        Action(
            agent.fleet.text("context.continue_on", backend=entry.title),
            "handover",
            {"backend": name, **data},
        )
        for name, entry in BACKENDS.items()
        if name != agent.settings.backend and _is_installed(agent, name)
    ]


def _is_installed(agent: Agent, name: str) -> bool:
    options = agent.settings.backend_options.get(name)
    return is_installed(name, Launch(agent.fleet.backends.env, options.command if options else ()))


def _choose(call: Call) -> None:
    agent, text = call.agent, call.fleet.text
    wanted = call.args.lower()
    names = [name for name, entry in BACKENDS.items() if wanted in (name, *_short(entry.title))]
    if wanted and not names:
        raise UserError(text("context.unknown_backend", known=", ".join(BACKENDS)))
    if names:
        queue_job(call, "handover", backend=names[0])
    else:
        now = text("context.on_backend", backend=BACKENDS[agent.settings.backend].title)
        call.reply(now, [[offer] for offer in offers(agent)])


def _short(title: str) -> tuple[str, str]:
    return title.lower(), title.lower().split()[0]


def _press(press: Press) -> str:
    queue_job(press, "handover", first=True, **press.data)
    return press.fleet.text("context.moving", backend=BACKENDS[press.data["backend"]].title)


async def _hand_over(summaries: Summaries, agent: Agent, work: Work) -> None:
    refuse_if_attached(agent)
    fleet, name, asked = agent.fleet, work.data["backend"], asker(agent, work)
    then = Work.from_json(work.data["then"]) if "then" in work.data else None
    moves = name != agent.settings.backend
    if moves:
        if refusal := await _why_not(agent, name):
            again = [[offer] for offer in offers(agent, then)] if then else []
            return await persist(fleet.db, lambda: asked.reply(refusal, again))
        await agent.new_conversation(Reason.HANDOVER)
        # These names mean something only to the backend that they were configured for.
        usual = agent.configured
        model, effort = (usual.model, usual.effort) if name == usual.backend else (None, None)
        await persist(fleet.db, lambda: agent.override(backend=name, model=model, effort=effort))
        await summaries.update(agent)  # after the move: the old backend may be out of quota

    def finish() -> None:
        agent.inbox.remove(work)  # with the turn below, so that a crash cannot queue it twice
        if then:
            agent.resubmit(then)
        else:
            key = "context.moved" if moves else "context.on_backend"
            asked.reply(fleet.text(key, backend=BACKENDS[name].title))

    return await persist(fleet.db, finish)


async def _why_not(agent: Agent, name: str) -> str:
    failure = (await (await agent.fleet.backends.get(agent.settings, name)).probe()).failure
    if failure is None:
        return ""
    text = agent.fleet.text
    key = {Cause.NOT_INSTALLED: "not_installed", Cause.NOT_LOGGED_IN: "not_logged_in"}
    why = text(
        f"context.{key.get(failure.cause, 'unusable')}",
        backend=BACKENDS[name].title,
        detail=failure.detail,
    )
    return f"{why}\n{text('context.fix', fix=failure.fix)}" if failure.fix else why
