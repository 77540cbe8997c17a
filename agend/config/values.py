"""The kinds of value in fleet.yaml, with every spelling that each accepts.

No message here repeats the value: it may be a secret pasted in the wrong place.
"""

import ipaddress
import re
import shlex
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import SplitResult, urlsplit
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field

TELEGRAM_API_ROOT = "https://api.telegram.org"
MAX_NAME_BYTES = 128  # a name becomes a directory and a topic's title

_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
PLAIN_NAME_RULE = "up to 64 letters, digits, `.`, `-` and `_`, starting with a letter or digit"
# AgEnD 2.3's names for them.
_TOOL_SETS = {"worker": "standard", "coordinator": "full"}
_KEY_LIKE = re.compile(r"(?=.*[a-z])(?=.*[0-9]).*[A-Za-z0-9]{20}")


def name_problem(name: str) -> str | None:
    """Why this cannot name an instance, if it cannot."""
    if name.strip() in ("", ".") or ".." in name or "/" in name or "\\" in name:
        return "a name becomes a directory, so it cannot be empty or hold `/`, `\\` or `..`"
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        return "a name cannot hold control characters"
    if len(name.encode()) > MAX_NAME_BYTES:
        return f"a name cannot be longer than {MAX_NAME_BYTES} bytes"
    return None


def is_plain_name(name: str) -> bool:
    """Safe as a folder's name, and as a word in a command."""
    return bool(_PLAIN_NAME.fullmatch(name))


def _profile_name(value: str) -> str:
    if value and not is_plain_name(value):
        raise ValueError(f"must be a name such as work, not a path: {PLAIN_NAME_RULE}")
    return value


def _tool_set(value: object) -> object:
    if not isinstance(value, str) or value not in (*_TOOL_SETS, "full", "standard", "minimal"):
        raise ValueError("must be full, standard or minimal, or else coordinator or worker")
    return _TOOL_SETS.get(value, value)


def _integer_id(value: object) -> int:
    text = unicodedata.normalize("NFKC", str(value)).strip().replace("\u2212", "-")
    if not re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        raise ValueError("must be a numeric id, not a name or a link. `agend init` finds the ids")
    return int(text)


def _topic_id(value: object) -> int:
    if (topic := _integer_id(value)) < 1:
        raise ValueError("must be 1 or more: the number after the group's in the topic's link")
    return topic


def _group_id(value: object) -> int:
    if (group := _integer_id(value)) >= 0:
        raise ValueError("a group's id is negative and starts with -100. `agend init` finds it")
    return group


def _chat_id(value: object) -> int:
    if (chat := _integer_id(value)) <= 0:
        raise ValueError(
            "must be your own user id, which is positive. A group's goes in `group_id`"
        )
    return chat


def _variable_name(value: str) -> str:
    if not _VARIABLE.fullmatch(value) or _KEY_LIKE.match(value):
        raise ValueError(
            "must be the name of a variable, without `$`, and never the secret itself. "
            "Put `NAME=secret` in .env and write NAME here"
        )
    return value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _on_or_off(on: str) -> BeforeValidator:
    """A YAML 1.1 tool that rewrites the file turns `off` into `false`."""

    def word(value: object) -> object:
        if isinstance(value, bool):
            return on if value else "off"
        return value.lower() if isinstance(value, str) else value

    return BeforeValidator(word)


def _share(value: object) -> float | None:
    text = str(value).strip().lower()
    if text in ("off", "false", "none"):
        return None
    problem = ValueError("must be a share of the context window, such as 0.6, 60 or 60%, or off")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise problem from None
    share = number / 100 if text.endswith("%") or number > 1 else number
    if not 0 <= share <= 1:
        raise problem
    return share or None


def _minutes_or_off(value: object) -> float:
    text = str(value).strip().lower()
    if text in ("off", "false", "no", "never"):
        return 0
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", text):
        raise ValueError("must be a number of minutes with no unit, such as 30, or off")
    return float(text)


def _command(value: object) -> object:
    if isinstance(value, str):
        try:
            value = shlex.split(value.replace("\u00a0", " "))  # as a web page gives a space
        except ValueError:
            raise ValueError("has an unclosed quote. Close it, or write a list") from None
    if isinstance(value, list) and value and str(value[0]).startswith("~"):
        return [str(_path(value[0])), *value[1:]]
    return value


def _path(value: object) -> Path:
    if not isinstance(value, str | Path) or not str(value).strip() or "\0" in str(value):
        raise ValueError("must be a path, such as ~/code/shop")
    try:
        return Path(value).expanduser()
    except RuntimeError:
        raise ValueError("starts with `~` and an unknown user. Write `~/` for your home") from None


def _time_zone(value: str) -> str:
    try:
        ZoneInfo(value)
    except (KeyError, ValueError, OSError):
        raise ValueError("must be an IANA time zone, such as Asia/Taipei or UTC") from None
    return value


def _split_url(value: str) -> SplitResult:
    problem = ValueError("must be a URL that starts with https:// or http://")
    try:
        url = urlsplit(value)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise problem
    except ValueError:
        raise problem from None
    return url


def _url(value: str) -> str:
    _split_url(value)
    return value.rstrip("/")


def _origin(value: str) -> str:
    """As a browser spells it."""
    url = _split_url(value.strip())
    if "@" in url.netloc or url.path.strip("/") or url.query or url.fragment:
        raise ValueError("must be an address with no path, such as https://desk.example.ts.net")
    usual_port = ":443" if url.scheme == "https" else ":80"
    host = url.netloc.lower().removesuffix(usual_port).encode("idna").decode()
    return f"{url.scheme}://{host}"


def _endpoint_url(value: str) -> str:
    url = _split_url(value := value.strip())
    if "@" in url.netloc or url.query or url.fragment:
        raise ValueError(
            "must be a plain address, with no password or `?`. A key goes in .env, "
            "and its name in `api_key_env`"
        )
    return value.rstrip("/").removesuffix("/chat/completions")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def api_root(value: str) -> str:
    """The bot token is sent to this address, so it is Telegram's or this machine's."""
    root, url = value.rstrip("/"), _split_url(value)
    if root != TELEGRAM_API_ROOT and ("@" in url.netloc or not is_loopback(url.hostname or "")):
        raise ValueError(f"must be {TELEGRAM_API_ROOT} or an address on this machine (loopback)")
    return root


def _locale(value: object) -> object:
    spelling = str(value).lower().replace("_", "-")
    return {"en": "en", "zh-tw": "zh-TW"}.get(spelling, value)


def about(description: str, **limits: Any) -> Any:
    """What an editor shows for a key, and the limits on its value."""
    return Field(description=description, **limits)


ListOrOne = BeforeValidator(_as_list)
Words = Annotated[tuple[str, ...], ListOrOne]
TopicId = Annotated[int, BeforeValidator(_topic_id, json_schema_input_type=int | str)]
GroupId = Annotated[int, BeforeValidator(_group_id, json_schema_input_type=int | str)]
ChatId = Annotated[int, BeforeValidator(_chat_id, json_schema_input_type=int | str)]
UserId = Annotated[
    str, BeforeValidator(lambda value: str(_integer_id(value)), json_schema_input_type=int | str)
]
VariableName = Annotated[str, AfterValidator(_variable_name)]
Share = Annotated[
    float | None, BeforeValidator(_share, json_schema_input_type=float | str | Literal[False])
]
MinutesOrOff = Annotated[
    float, BeforeValidator(_minutes_or_off, json_schema_input_type=float | Literal["off", False])
]
Command = Annotated[
    tuple[str, ...], BeforeValidator(_command, json_schema_input_type=str | list[str])
]
ProfileName = Annotated[str, AfterValidator(_profile_name)]
ToolSet = Annotated[
    Literal["full", "standard", "minimal"],
    BeforeValidator(
        _tool_set,
        json_schema_input_type=Literal["full", "standard", "minimal", "coordinator", "worker"],
    ),
]
UserPath = Annotated[Path, BeforeValidator(_path)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]
Url = Annotated[str, AfterValidator(_url)]
Origin = Annotated[str, AfterValidator(_origin)]
EndpointUrl = Annotated[str, AfterValidator(_endpoint_url)]
ApiRoot = Annotated[str, AfterValidator(api_root)]
Locale = Annotated[Literal["en", "zh-TW"], BeforeValidator(_locale)]
ToolProgress = Annotated[Literal["off", "standard", "verbose"], _on_or_off("standard")]
Notifications = Annotated[Literal["off", "on", "verbose"], _on_or_off("on")]
