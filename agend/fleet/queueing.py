"""What the commands that wait for the end of a turn have in common.

Their jobs wait first, and change the conversation or the backend only in their last step. So
wherever a cancel finds one, "the conversation is kept" is true.
"""

from agend.errors import UserError
from agend.fleet.agent import Agent
from agend.fleet.commands import Context
from agend.fleet.work import Job, Origin
from agend.locales import Translator


def queue_job(asked: Context, job: Job, *, first: bool = False) -> None:
    agent = asked.agent
    refuse_if_attached(agent, asked.text)
    agent.submit(job.as_work(asked.address.channel), first=first)
    if agent.turn and agent.turn.origin is not Origin.UPKEEP and not first:
        asked.reply(asked.text("context.after_turn"))


def refuse_if_attached(agent: Agent, text: Translator) -> None:
    """Jobs pass holds, but the conversation is open in another program."""
    if agent.attached:
        raise UserError(text("context.attached"))
