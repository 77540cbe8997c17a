"""/model and /effort."""

from functools import partial

from adapters.redaction.redactor import Redactor
from agend.errors import UserError
from agend.fleet.commands import Call, Commands, Group
from agend.fleet.overrides import Setting

EFFORTS = ("low", "medium", "high", "xhigh", "max")
MAX_MODEL_CHARS = 200


def install(commands: Commands, redact: Redactor) -> None:
    commands.add("model", partial(_model, redact), "lifecycle.model_command", Group.AGENT, "[NAME]")
    commands.add("effort", _effort, "lifecycle.effort_command", Group.AGENT, "[LEVEL]")


def _model(redact: Redactor, call: Call) -> None:
    name = call.args
    if len(name.split()) > 1 or name.startswith("-") or len(name) > MAX_MODEL_CHARS:
        raise UserError(call.text("lifecycle.model_usage"))
    _show_or_set(call, "model", redact(name))


def _effort(call: Call) -> None:
    level = call.args.lower()
    if level not in ("", "default", *EFFORTS):
        raise UserError(call.text("lifecycle.effort_usage"))
    _show_or_set(call, "effort", level)


def _show_or_set(call: Call, setting: Setting, value: str) -> None:
    """After a /backend that has yet to run, the person means that backend."""
    agent, text = call.agent, call.text
    if value:
        chosen = None if value.lower() == "default" else value
        agent.override(agent.next_settings.backend, setting, chosen)
    now = getattr(agent.next_settings, setting) or text("lifecycle.cli_default")
    when = "after_background" if agent.has_background_work else "from_next_turn"
    hint = text(f"lifecycle.{when}" if value else f"lifecycle.{setting}_usage")
    call.reply(f"{text(f'lifecycle.{setting}_is', value=now)}\n{hint}")
