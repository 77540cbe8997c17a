"""Who the agent is, in its system prompt."""

from agend.fleet.agent import Agent
from agend.fleet.fleet import Fleet

SETTING = (
    "You are run by AgEnD. The person writes to you from a chat, usually on a phone, and may "
    "miss what you say between tool calls: make each turn's last message complete and short."
)


def describe(agent: Agent) -> str:
    settings = agent.settings
    lines = [
        f"{SETTING} Your instance name is {agent.name}.",
        f"You go by {settings.display_name}." if settings.display_name else "",
        f"Your role: {settings.description}" if settings.description else "",
        settings.system_prompt,
    ]
    return "\n".join(filter(None, lines))


def install(fleet: Fleet) -> None:
    fleet.tables.instructions.append(describe)
