"""What to use in place of a command that a CLI has only in its terminal interface.

Passed on, it would be refused with no remedy, or reach the model as text.
"""

from functools import partial

from adapters.registry import BACKENDS
from agend.fleet.accounts import Account
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands
from agend.fleet.events import TurnFinished
from agend.fleet.outcome import Addition, Outcomes
from agend.locales import Translator

_BY_ADVICE = {  # each key is a `use_` key in help.toml
    "login": "auth connect login logout",
    "usage": "cost stats",
    "permissions": "add-dir allowed-tools approvals sandbox tools",
    "pause": "exit quit",
    "sessions": "continue fork",
    "guards": "hooks",
    "status": "bashes ps todos",
    "steer": "btw",
    "model": "fast",
    "attach": "agents config copy doctor editor export ide keybindings mcp plugin plugins rename "
    "settings share terminal-setup theme themes vim",
}
ADVICE = {name: advice for advice, names in _BY_ADVICE.items() for name in names.split()}


def install(text: Translator, commands: Commands, outcomes: Outcomes) -> None:
    commands.advise = _advise
    outcomes.add("terminal_only", partial(_after_refusal, text))


def _advise(call: Call, name: str) -> str:
    agent = call.agent_here
    if not (agent and name in ADVICE) or name in BACKENDS[agent.settings.backend].chat_commands:
        return ""
    instead = _instead(call.text, agent, ADVICE[name])
    return call.text("help.terminal_only", typed=name, instead=instead)


def _after_refusal(text: Translator, finished: TurnFinished) -> Addition | None:
    """A CLI gains commands faster than the table above does."""
    refusal = BACKENDS[finished.agent.settings.backend].terminal_only
    is_command = finished.turn.work.text.startswith("/")
    if is_command and refusal and finished.ended.answer.strip().endswith(refusal):
        return Addition(footer=_instead(text, finished.agent, "attach"))
    return None


def _instead(text: Translator, agent: Agent, advice: str) -> str:
    login = Account.of(agent.settings).login_command
    return text(f"help.use_{advice}", agent=agent.name, login=login)
