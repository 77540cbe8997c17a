"""`.env` files: one `NAME=value` a line, with no expansion and no trailing comments."""

import os
import re
from pathlib import Path

from agend.config.document import ConfigError, read_text
from agend.config.models import Config
from agend.home import Home
from memory.files import write_atomically

_ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_][\w.-]*)\s*=(.*)", re.ASCII)
_QUOTES = ('""', "''", "“”", "‘’")


def read_env(path: Path) -> dict[str, str]:
    """A missing file has no variables. A line that is not an assignment is a `ConfigError`."""
    variables = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        assignment = _ASSIGNMENT.fullmatch(line.strip())
        if not assignment or "\0" in line:
            problem = "is not `NAME=value`. Put each value on one line, or `#` before a comment."
            raise ConfigError(path, problem, number)
        variables[assignment[1]] = _unquoted(assignment[2].strip())
    return variables


def set_env(path: Path, name: str, value: str) -> None:
    """Set one variable, keep every other line, and leave the file to its owner alone."""
    if _name_in(f"{name}=") != name or not value.isprintable():
        raise ConfigError(path, "a variable needs a plain name, and a value on one line.")
    needs_quotes = value != _unquoted(value.strip())
    assignment = f'{name}="{value}"' if needs_quotes else f"{name}={value}"
    text = read_text(path).rstrip("\n")
    lines = text.split("\n") if text else []
    if name in map(_name_in, lines):
        lines = [assignment if _name_in(line) == name else line for line in lines]
    else:
        lines.append(assignment)
    if path.exists():
        path.chmod(0o600)
    write_atomically(path, "\n".join(lines) + "\n")


def environment(home: Home, config_path: Path) -> dict[str, str]:
    """The home's variables, overlaid by those beside the configuration."""
    return read_env(home.env_file) | read_env(config_path.parent / ".env")


def file_of(name: str, home: Home, config_path: Path) -> Path:
    """Where to set a variable so that it takes effect."""
    beside = config_path.parent / ".env"
    return beside if name in read_env(beside) else home.env_file


def env_warnings(variables: dict[str, str]) -> list[str]:
    return [
        f".env: {name} has ` #` in its value. If that starts a comment, give it a line of its own."
        for name, value in variables.items()
        if re.search(r"\s#", value)
    ]


def missing_keys(config: Config, variables: dict[str, str]) -> list[str]:
    is_set, later = os.environ | variables, list(config.channels.values())[1:]
    tokens = [
        f".env: {token}, the token of the channel `{channel.id}`, is not set. Add {token}=TOKEN."
        for channel in later  # `agend start` speaks for the first
        if not is_set.get(token := channel.bot_token_env)
    ]
    return tokens + [
        f".env: {name}, the key of the reviewer `{reviewer}`, is not set. Add {name}=KEY."
        for reviewer, endpoint in config.endpoints.items()
        if (name := endpoint.api_key_env) and not is_set.get(name)
    ]


def _name_in(line: str) -> str | None:
    assignment = _ASSIGNMENT.fullmatch(line.strip())
    return assignment[1] if assignment else None


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] + value[-1] in _QUOTES else value
