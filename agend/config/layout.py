"""fleet.yaml as it is written, where that differs from the settings it is resolved into."""

from typing import Annotated, Literal

from pydantic import Field

from agend.config import values
from agend.config.models import (
    MAX_PENDING_PEOPLE,
    AgentSettings,
    Defaults,
    Endpoint,
    Reflection,
    Settings,
    Stt,
    Team,
    TelegramBot,
    Web,
)
from agend.config.values import ListOrOne, about

# Backends of the earlier AgEnD, which are therefore no misspellings.
UNSUPPORTED_BACKENDS = ("antigravity", "grok", "muse", "mock")

# Key: the value that the earlier AgEnD assumed.
EARLIER_DEFAULTS = {"permissions": "full", "tool_progress": "off", "auto_pause_after": "0"}


class AccessEntry(Settings):
    mode: Annotated[
        Literal["locked", "open", "pairing"],
        about("open admits the whole group. pairing also asks you about private messages."),
    ] = "locked"
    allowed_users: Annotated[
        tuple[values.UserId, ...], ListOrOne, about("Telegram user ids of the owners.")
    ] = ()
    max_pending_codes: Annotated[
        int, about("The most cards about unknown people that wait at once; 0 is none.", ge=0)
    ] = MAX_PENDING_PEOPLE


class ChannelEntry(TelegramBot):
    type: Annotated[str, about("Only telegram is served.")] = "telegram"
    id: Annotated[str | None, about("What channel_id refers to; the type when absent.")] = None
    mode: Annotated[str, about("Always topic.")] = "topic"
    access: AccessEntry = AccessEntry()


class InstanceEntry(AgentSettings):
    working_directory: Annotated[values.UserPath | None, about("Where the agent works.")] = None
    channel_id: Annotated[str | None, about("The channel that serves it.")] = None
    skip_permissions: bool | None = Field(
        None, alias="skipPermissions", description="true is `permissions: full`; false is ask."
    )
    system_prompt: str = Field(
        "", alias="systemPrompt", description="Extra instructions: text, or file:PATH."
    )
    workflow: Annotated[
        bool | str, about("Guidance on cooperating: builtin, file:PATH, text, or false.")
    ] = "builtin"


class DefaultsEntry(InstanceEntry, Defaults):
    """Any key of an instance, and the fleet-wide keys."""


class FleetFile(Settings):
    """The configuration of an AgEnD Hermes fleet."""

    channel: Annotated[ChannelEntry | None, about("The bot and its chat.")] = None
    channels: Annotated[
        tuple[ChannelEntry, ...], about("Several chats, with one bot or several.")
    ] = ()
    project_roots: Annotated[
        tuple[values.UserPath, ...], ListOrOne, about("Where agents made from chat may work.")
    ] = ()
    defaults: DefaultsEntry | None = None
    instances: Annotated[
        dict[str, InstanceEntry | Endpoint | None], about("The agents and reviewers, by name.")
    ] = Field({})
    teams: Annotated[dict[str, Team], about("Groups of agents, for broadcasts.")] = Field({})
    reflection: Reflection = Reflection()
    stt: Stt = Stt()
    web: Web = Web()


_TERMINAL = "the CLIs are not driven through a terminal"
_RETIRED = "it is a retired setting"
_RETRIES = "a scheduled message waits in the agent's queue"
_REPLIES = "a request's answer is passed back when its turn ends"

# For each part of the file, the earlier AgEnD's keys that mean nothing here, and why.
NO_EFFECT: dict[str, dict[str, str]] = {
    "FleetFile": {
        "health_port": "use `agend health`; the console's port is `web.port`",
        "hostname": "the console's other address is `web.url`",
        "web_terminal": "the console has no terminal; use `agend login`",
        "fleet_label": "it names a fleet in /login; use `agend login`",
        "needs_you": "/status always shows who needs you",
        "templates": "templates cannot be deployed; use /spawn",
        "profiles": "profiles belong to templates, which cannot be deployed",
    },
    "ChannelEntry": {"options": "there is no Discord, topic probe, sticker or choice of emojis"},
    "AccessEntry": {"code_expiry_minutes": "people are admitted with a tap, not a code"},
    "HangDetector": {"idle_debounce_ms": _TERMINAL},
    "RestartPolicy": {"health_check_interval_ms": "a crash is noticed at once"},
    "Scheduler": {"retry_count": _RETRIES, "retry_interval_ms": _RETRIES},
    "InstanceEntry": {
        **dict.fromkeys(("terminal", "kiro_ui", "agent_mode", "lightweight"), _TERMINAL),
        "pre_task_command": _TERMINAL,
        **dict.fromkeys(("mcp_auto_restart", "mcp_proxy_reply"), "fleet tools are built in"),
        **dict.fromkeys(("meetings", "approval_port", "channel_plugin"), _RETIRED),
        **dict.fromkeys(
            ("restart_threshold_pct", "max_idle_wait_ms", "completion_timeout_ms"), _RETIRED
        ),
        **dict.fromkeys(Defaults.model_fields, "it applies to the whole fleet, under `defaults`"),
        "context_guardian": f"{_RETIRED}; see `context`",
        "memory": f"{_RETIRED}; see `reflection`",
        "sandbox": f"{_RETIRED}; see `permissions`",
        "delivery_worker": "a message always wakes its agent",
        "cross_instance_visibility": "messages between agents are copied to `mirror_topic_id`",
        "dashboard": "agents cannot reach the console; `tool_set` chooses their tools",
        "board_cards_at_once": "an agent may claim any number of tasks",
        "reply_completion_guard": "every turn's answer is delivered",
        "status_emojis": "a progress message shows the status",
        "log_level": "the fleet has one log; see `agend logs`",
    },
    "DefaultsEntry": {
        "progress_min_elapsed": "progress always shows the elapsed time",
        "startup": "agents start on first use",
        "tips": "no tips are sent",
        "webhooks": "no webhooks are called",
        "warm_overflow": "`warm_cap` never keeps an agent with work asleep",
        "max_cross_instance_message_bytes": "the limit on a fleet tool's arguments is fixed",
        **dict.fromkeys(("reply_overdue_minutes", "reply_obligation_ttl_hours"), _REPLIES),
        "retention_days": "how long things are kept is fixed",
        "task_board": "the task board has no summary of its own; see `daily_summary`",
    },
}
# The same, by backend, under `backend_options`.
OPTIONS_WITHOUT_EFFECT = {
    "claude-code": {"prompt_cache_ttl": "set CLAUDE_CODE_PROMPT_CACHE_TTL in .env instead"}
}


def keys_of(model: type[Settings]) -> dict[str, str]:
    """The attribute for each key that a part of the file may hold."""
    return {field.alias or name: name for name, field in model.model_fields.items()}


def keys_without_effect(model: type[Settings]) -> dict[str, str]:
    return {
        key: reason
        for base in model.__mro__
        for key, reason in NO_EFFECT.get(base.__name__, {}).items()
        if key not in keys_of(model)
    }
