"""`/context`, `/compact` and `/new`."""

from functools import partial

from agend.errors import UserError
from agend.features.context import gatekeeper
from agend.features.context.jobs import asker, queue_job, refuse_if_attached
from agend.features.context.resume import Reason, resume_block
from agend.features.context.summaries import PATIENCE_SECONDS, Summaries, file_of
from agend.fleet.agent import Agent
from agend.fleet.bus import FleetStarted
from agend.messaging.buttons import Action
from agend.fleet.fleet import Fleet
from agend.fleet.inbox import Work
from agend.fleet.store import persist
from agend.fleet.tables import Call, Command, Context, Press

_ASKED_ON = "context.asked_on"  # the channel where a `/context` is still unanswered


def install(fleet: Fleet, summaries: Summaries) -> None:
    tables = fleet.tables
    tables.commands["new"] = Command(_ask_for_new, "context.about_new")
    tables.commands["context"] = Command(partial(_ask_to_see, summaries), "context.about_context")
    tables.commands["compact"] = Command(partial(queue_job, job="compact"), "context.about_compact")
    tables.actions["compact"] = _press_compact
    tables.jobs["new"] = partial(_start_anew, summaries)
    tables.jobs["compact"] = partial(_compact, summaries)
    fleet.bus.subscribe(FleetStarted, lambda _: _show_unanswered(summaries, fleet))


def _ask_to_see(summaries: Summaries, call: Call) -> None:
    call.agent.store.set(_ASKED_ON, call.channel)
    call.fleet.spawn(partial(_show, summaries, call.agent, call.channel))


def _show_unanswered(summaries: Summaries, fleet: Fleet) -> None:
    for agent in fleet.agents.values():
        if channel := agent.store.get(_ASKED_ON):
            fleet.spawn(partial(_show, summaries, agent, channel))


async def _show(summaries: Summaries, agent: Agent, channel: str) -> None:
    """Not a job, so that it does not wait behind a running turn."""
    text, asked = agent.fleet.text, Context(agent.fleet, agent.place, channel)
    trouble = ""
    try:
        await summaries.update(agent)
    except OSError as error:
        trouble = text("context.not_saved", why=error.strerror or error)

    def answer() -> None:
        agent.store.set(_ASKED_ON, None)
        used, summary = agent.conversation.context_used, ""
        lines = [text("context.use_unknown") if used is None else text("context.use", used=used)]
        if not agent.settings.context.enabled:
            lines.append(text("context.disabled"))
        elif not (summary := file_of(agent).text()):
            lines.append(text("context.no_summary"))
        compact = [Action(text("context.compact_now"), "compact")]
        actions = [compact] if agent.conversation.session_id else []
        asked.reply("\n".join(lines), actions, details=summary, footer=trouble)

    await persist(agent.fleet.db, answer)


def _press_compact(press: Press) -> str:
    queue_job(press, "compact", first=True)
    return press.fleet.text("context.compacting")


async def _compact(summaries: Summaries, agent: Agent, work: Work) -> None:
    refuse_if_attached(agent)
    if agent.conversation.session_id is None:
        outcome = "context.nothing_to_compact"
    else:
        await summaries.update(agent)
        outcome = "context.compacted" if await agent.compact() else "context.not_compacted"
    await persist(agent.fleet.db, lambda: asker(agent, work).reply(agent.fleet.text(outcome)))


def _ask_for_new(call: Call) -> None:
    if call.args.lower() not in ("", "clean"):
        raise UserError(call.fleet.text("context.new_usage"))
    queue_job(call, "new", clean=bool(call.args))


async def _start_anew(summaries: Summaries, agent: Agent, work: Work) -> None:
    refuse_if_attached(agent)
    clean = work.data.get("clean", False)
    await summaries.update(agent, patience=0 if clean else PATIENCE_SECONDS)
    await agent.new_conversation(Reason.NEW)

    def announce() -> None:
        if clean:
            file_of(agent).set_aside()
            gatekeeper.set_aside(agent)
        line, summary = (agent.fleet.text("context.clean"), "") if clean else resume_block(agent)
        asker(agent, work).reply(line, details=summary)

    await persist(agent.fleet.db, announce)
