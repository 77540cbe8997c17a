"""The settings, as the rest of the program sees them. Attributes are fleet.yaml's keys."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from adapters.registry import BACKENDS, DEFAULT_BACKEND
from adapters.session import START_SECONDS, Permissions
from agend.config import values
from agend.config.document import Key
from agend.config.values import ListOrOne, about
from memory.guards.guard import Guard

GENERAL_TOPIC = 1
# The `channel_id` of the first Telegram channel, whatever its `id`. What was stored for a fleet's
# only channel therefore stays its own when a second one is added and both are given names.
FIRST_CHANNEL = ""
# Telegram gives this one sender to every administrator who posts anonymously, in every group.
ANONYMOUS_ADMIN = "1087968824"
MAX_PENDING_PEOPLE = 3
FORMER_STARTUP_MS = 25_000  # older files spell it out, and it is too short for real starts
BOT_TOKEN_ENV = "AGEND_BOT_TOKEN"
GROQ = {
    "base_url": "https://api.groq.com/openai/v1",
    "model": "whisper-large-v3-turbo",
    "api_key_env": "GROQ_API_KEY",
}
OPENAI_API_ROOT = "https://api.openai.com/"
OPENAI_STT_MODEL = "gpt-transcribe"

Signal = Literal["repeated_question", "missing_file", "repeated_tool_call", "disclaimer"]
ALWAYS_ALERT: frozenset[Signal] = frozenset({"repeated_question", "missing_file"})


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _true_is_not_a_number(cls, value: object, info: ValidationInfo) -> object:
        kind = cls.model_fields[info.field_name or ""].annotation
        if value is True and kind in (int, float, int | None):
            raise ValueError("must be a number")
        return value


class ChatAccess(Settings):
    """Who may talk, once access.json has been taken into account."""

    mode: Literal["locked", "open", "pairing"] = "locked"
    allowed_users: tuple[str, ...] = ()  # the owners, as they are listed
    paired_users: frozenset[str] = frozenset()  # from access.json: members
    max_pending_codes: int = MAX_PENDING_PEOPLE


class TelegramBot(Settings):
    bot_token_env: Annotated[
        values.VariableName, about("The variable in .env that holds the bot's token.")
    ] = BOT_TOKEN_ENV
    group_id: Annotated[values.GroupId | None, about("The forum group.")] = None
    chat_id: Annotated[
        values.ChatId | None, about("In place of group_id: the private chat with this user.")
    ] = None
    mirror_topic_id: Annotated[
        values.TopicId | None, about("A topic that gets a copy of agent-to-agent messages.")
    ] = None
    telegram_api_root: Annotated[
        values.ApiRoot, about("Telegram's address, or a Bot API server on this machine.")
    ] = values.TELEGRAM_API_ROOT
    messages_per_minute: Annotated[
        int, about("The chat's allowance of writes; 60 in a private chat.", ge=1)
    ] = 20


class TelegramSettings(TelegramBot):
    id: str = "telegram"  # as fleet.yaml names it
    access: ChatAccess = ChatAccess()
    key: Key = ("channel",)  # where fleet.yaml has it

    @property
    def chat(self) -> int | None:
        return self.chat_id or self.group_id

    @property
    def identity(self) -> str:
        """The same whatever its `id`, and wherever it stands in the list."""
        return f"{self.bot_token_env} {self.chat}"


class BackendOptions(Settings):
    """`command`, and any settings of the backend's own, such as `provider`."""

    command: Annotated[values.Command, about("The CLI's program and leading arguments.")] = ()
    credential_profile: Annotated[
        values.ProfileName, about("A separate login, made with `agend login --profile`.")
    ] = ""
    options: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if isinstance(gathered := data.get("options"), dict):
            data = gathered | data
        common = {key: data[key] for key in ("command", "credential_profile") if key in data}
        options = {
            key: str(value).lower() if isinstance(value, bool) else value
            for key, value in data.items()
            if key not in common and not isinstance(value, dict | list)  # no backend reads those
        }
        return common | {"options": options}


def programs_in(options: dict[str, BackendOptions]) -> list[str]:
    """The backends that exist only as a `command`, which is a program that speaks ACP."""
    named = (name for name, one in options.items() if one.command and values.is_plain_name(name))
    return [name for name in named if name not in BACKENDS]


class HangDetector(Settings):
    enabled: Annotated[bool, about("Alert when an agent looks stuck.")] = True
    timeout_minutes: Annotated[float, about("Silence before the alert.", gt=0)] = 10


class RestartPolicy(Settings):
    max_retries: Annotated[int, about("Restarts after crashes.", ge=0)] = 10
    backoff: Annotated[
        Literal["exponential", "linear"], about("How the wait between restarts grows.")
    ] = "exponential"
    reset_after: Annotated[float, about("Seconds of uptime that clear the count.", ge=0)] = 300


class Reflection(Settings):
    enabled: Annotated[bool, about("Review the work in the background.")] = True
    reviewer: Annotated[str, about("The instance whose model or endpoint reviews.")] = (
        "knowledge-reflector"
    )
    memory_interval: Annotated[int, about("User turns between memory reviews.", ge=1)] = 10
    skill_tool_interval: Annotated[int, about("Tool calls between skill reviews.", ge=1)] = 10
    review_after_idle: Annotated[
        values.MinutesOrOff, about("Idle minutes before what is left is reviewed; 0 is off.")
    ] = 0
    memory_write_approval: Annotated[bool, about("Ask before saving a stated rule.")] = False
    skill_write_approval: Annotated[bool, about("Ask before changing a skill.")] = True
    notifications: Annotated[values.Notifications, about("What is said about results.")] = "on"
    memory_budget: Annotated[int, about("Characters of rules in each scope.", ge=1)] = 4000


class Endpoint(Settings):
    """A reviewer that is an OpenAI-compatible API. It inherits nothing from `defaults`."""

    base_url: Annotated[values.EndpointUrl, about("The API's address, usually ending in /v1.")]
    model: Annotated[str, about("The model's name on that server.", min_length=1)]
    api_key_env: Annotated[
        values.VariableName | None, about("The variable in .env that holds the key.")
    ] = None
    effort: Annotated[
        Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None,
        about("How hard it thinks, where the server offers that."),
    ] = None
    max_tokens: Annotated[int, about("The longest reply, thinking included.", ge=1)] = 4096
    timeout_seconds: Annotated[float, about("Time allowed for one reply.", gt=0)] = 300
    description: Annotated[str | None, about("A note for yourself.")] = None

    @property
    def address(self) -> str:
        return urlsplit(self.base_url).netloc


class ContextSettings(Settings):
    enabled: Annotated[bool, about("Keep a summary of the work.")] = True
    mode: Annotated[
        Literal["default", "gatekeeper"], about("gatekeeper starts each turn from the summary.")
    ] = "default"
    every_messages: Annotated[int, about("Messages between summaries; 0 is never.", ge=0)] = 25
    on_subagent: Annotated[bool, about("Summarise when a sub-agent finishes.")] = True
    on_loop: Annotated[bool, about("Summarise on a loop signal.")] = True
    summarize_at: Annotated[values.Share, about("Context use that triggers a summary.")] = 0.3
    compact_at: Annotated[values.Share, about("Context use that triggers compaction.")] = 0.6
    summary_path: Annotated[
        values.UserPath | None, about("A copy of the summary, from the working directory.")
    ] = None
    alert_on: Annotated[
        frozenset[Signal], ListOrOne, about("Further loop signals that send a notice.")
    ] = ALWAYS_ALERT

    @field_validator("alert_on")
    @classmethod
    def _add_those_that_always_alert(cls, signals: frozenset[Signal]) -> frozenset[Signal]:
        return signals | ALWAYS_ALERT


class AgentSettings(Settings):
    """The keys of an instance that have the same type in the file and once loaded."""

    topic_id: Annotated[values.TopicId | None, about("Its topic; created when absent.")] = None
    general_topic: Annotated[bool, about("Marks the dispatcher in General.")] = False
    display_name: Annotated[str | None, about("The name that the agent goes by.")] = None
    description: Annotated[str | None, about("Its role, told to it and to other agents.")] = None
    tags: Annotated[values.Words, about("Labels for finding it and for broadcasts.")] = ()
    backend: Annotated[str, about("Its CLI, or an ACP program's name.")] = DEFAULT_BACKEND
    model: Annotated[str | None, about("Handed to the CLI unchanged.")] = None
    model_failover: Annotated[values.Words, about("Models to try after a rate limit.")] = ()
    effort: Annotated[
        Literal["low", "medium", "high", "xhigh", "max"] | None, about("How hard it thinks.")
    ] = None
    backend_options: Annotated[dict[str, BackendOptions], about("Settings by backend.")] = {}
    permissions: Annotated[Permissions, about("What it may do unasked.")] = Permissions.WORKSPACE
    allow_network: Annotated[bool, about("Sandboxed commands use the network unasked.")] = False
    guards: Annotated[
        tuple[Guard, ...], about("Calls that are stopped. An instance's add to those of defaults.")
    ] = ()
    tool_progress: Annotated[values.ToolProgress, about("Detail of live progress.")] = "standard"
    tool_set: Annotated[values.ToolSet, about("The fleet tools that it is offered.")] = "full"
    snapshots: Annotated[bool, about("Save its files around each turn, for /undo.")] = True
    worktree_source: Annotated[
        values.UserPath | None, about("The repository that this worktree came from.")
    ] = None
    auto_pause_after: Annotated[float, about("Idle minutes until sleep; 0 is never.", ge=0)] = 10
    startup_timeout_ms: Annotated[
        int,
        about(
            "Time allowed for the CLI to start. 25000, the former default, means the default.", gt=0
        ),
        AfterValidator(lambda ms: START_SECONDS * 1000 if ms == FORMER_STARTUP_MS else ms),
    ] = START_SECONDS * 1000
    hang_detector: HangDetector = HangDetector()
    restart_policy: RestartPolicy = RestartPolicy()
    memory_project: Annotated[
        str | None, about("Instances with the same value share project memory.")
    ] = None
    wiki_path: Annotated[
        values.UserPath | None, about("The project's wiki, from the working directory.")
    ] = None
    reflection: Reflection = Reflection()
    context: ContextSettings = ContextSettings()

    @property
    def backends(self) -> list[str]:
        """Those that it could move to: none on which its profile would be ignored."""
        return [
            name
            for name in dict.fromkeys([*BACKENDS, *programs_in(self.backend_options)])
            if BACKENDS[name].profiles or not self.options_for(name).credential_profile
        ]

    def options_for(self, backend: str) -> BackendOptions:
        return self.backend_options.get(backend) or BackendOptions()

    def with_profile(self, backend: str, profile: str) -> Self:
        options = self.options_for(backend).model_copy(update={"credential_profile": profile})
        return self.model_copy(
            update={"backend_options": self.backend_options | {backend: options}}
        )


class Instance(AgentSettings):
    """One agent, with `defaults` merged in, prompt files read and every path absolute.

    Its `guards` are only its own: those of `defaults` are `Config.guards`, and hold as well.
    """

    name: str
    working_directory: Path
    channel_id: str = FIRST_CHANNEL
    system_prompt: str = ""
    workflow: str | None = None  # None is the built-in guidance, and "" is none


class CostGuard(Settings):
    daily_limit_usd: Annotated[float, about("Each agent's daily cap; 0 is off.", ge=0)] = 0
    warn_at_percentage: Annotated[float, about("When to warn.", ge=0, le=100)] = 80
    timezone: Annotated[
        values.TimeZone | None,
        about("Your zone; when absent, the scheduler's if set, else the system's."),
    ] = None


class DailySummarySettings(Settings):
    enabled: Annotated[bool, about("Report each working day in General.")] = True
    hour: Annotated[int, about("The hour of the report.", ge=0, le=23)] = 21
    minute: Annotated[int, about("Its minute.", ge=0, le=59)] = 0


class Scheduler(Settings):
    max_schedules: Annotated[int, about("The most schedules kept.", ge=0)] = 100
    default_timezone: Annotated[values.TimeZone, about("For a schedule that names no zone.")] = (
        "Asia/Taipei"
    )


def system_locale() -> Literal["en", "zh-TW"]:
    return "zh-TW" if datetime.now().astimezone().utcoffset() == timedelta(hours=8) else "en"


class Defaults(Settings):
    """The fleet-wide keys under `defaults`."""

    locale: values.Locale = Field(default_factory=system_locale, description="The bot's language.")
    cost_guard: CostGuard = CostGuard()
    daily_summary: DailySummarySettings = DailySummarySettings()
    warm_cap: Annotated[int, about("The most agents awake at once; 0 is no cap.", ge=0)] = 0
    scheduler: Scheduler = Scheduler()
    max_hops: Annotated[int, about("Agent-to-agent messages before you are asked.", ge=1)] = 8

    @property
    def zone(self) -> ZoneInfo | None:
        """The person's. None, when fleet.yaml names no zone, is the system's."""
        is_written = "default_timezone" in self.scheduler.model_fields_set
        name = self.cost_guard.timezone or (is_written and self.scheduler.default_timezone)
        return ZoneInfo(name) if name else None


class Team(Settings):
    members: Annotated[values.Words, about("Names of instances.")] = ()
    description: Annotated[str | None, about("What the team is for.")] = None


class Stt(Settings):
    """Speech to text. When it is enabled, `base_url` and `model` are filled in."""

    enabled: Annotated[bool, about("Transcribe voice notes; true when base_url is set.")] = False
    provider: Annotated[str | None, about("groq fills in the other keys.")] = None
    base_url: Annotated[values.Url, about("An OpenAI-compatible API, ending in /v1.")] = ""
    model: Annotated[str, about("The transcription model.")] = "whisper-1"
    api_key_env: Annotated[
        values.VariableName | None, about("The variable in .env that holds the key.")
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not data:
            return data
        provider = data.get("provider", None if "base_url" in data else "groq")
        if provider != "groq" and "base_url" not in data:
            raise ValueError("only `provider: groq` is built in. For another, set `base_url`")
        usual = GROQ if provider == "groq" else {}
        if str(data.get("base_url")).startswith(OPENAI_API_ROOT):
            usual = {"model": OPENAI_STT_MODEL}  # compatible servers still answer to whisper-1
        return {"enabled": "base_url" in data} | usual | data


class Web(Settings):
    """The web console. It listens on loopback only."""

    enabled: Annotated[bool, about("Listen whenever the fleet runs, without `agend web`.")] = False
    port: Annotated[
        int | None, about("By default, one that depends on the home.", ge=1, le=65_535)
    ] = None
    url: Annotated[
        values.Origin | None, about("The address of a tunnel that leads to it, for a phone.")
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _on_or_off(cls, data: Any) -> Any:
        return {"enabled": data} if isinstance(data, bool | str) else data


class Config(Settings):
    path: Path
    warnings: tuple[str, ...] = ()
    # Keys that some agent leaves unset, whose default differs from the earlier AgEnD's.
    changed_defaults: tuple[str, ...] = ()
    channels: dict[str, TelegramSettings] = {}  # those that are served, by `Instance.channel_id`
    instances: dict[str, Instance] = {}
    reviewers: dict[str, Instance] = {}
    # By instance, why it cannot run on the backend or account that it names.
    unusable: dict[str, str] = {}
    backend_options: dict[str, BackendOptions] = {}  # those of `defaults`, which a new agent gets
    endpoints: dict[str, Endpoint] = {}  # the reviewers that are no CLI
    defaults: Defaults = Field(default_factory=Defaults)
    guards: tuple[Guard, ...] = ()  # for every agent
    project_roots: tuple[Path, ...] = ()
    teams: dict[str, Team] = {}
    stt: Stt = Stt()
    web: Web = Web()
    secret_names: frozenset[str] = frozenset()  # variables that are AgEnD's own, and no CLI's

    @property
    def channel(self) -> TelegramSettings | None:
        return self.channels.get(FIRST_CHANNEL)

    @property
    def identities(self) -> dict[str, str]:
        return {channel_id: one.identity for channel_id, one in self.channels.items()}
