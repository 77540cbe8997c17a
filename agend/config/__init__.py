"""fleet.yaml and .env: reading them, checking them, and changing them without a trace."""

from agend.config.document import ConfigError
from agend.config.edit import remove_value, set_values
from agend.config.env import environment, read_env, set_env
from agend.config.loader import load
from agend.config.models import (
    FIRST_CHANNEL,
    GENERAL_TOPIC,
    Config,
    Endpoint,
    Instance,
    Reflection,
    RestartPolicy,
    Stt,
    TelegramSettings,
)
from agend.config.values import name_problem

__all__ = [
    "FIRST_CHANNEL",
    "GENERAL_TOPIC",
    "Config",
    "ConfigError",
    "Endpoint",
    "Instance",
    "Reflection",
    "RestartPolicy",
    "Stt",
    "TelegramSettings",
    "environment",
    "load",
    "name_problem",
    "read_env",
    "remove_value",
    "set_env",
    "set_values",
]
