"""Secrets known by the name they are given: `PASSWORD=…`, `"api_key": "…"`, `--token …`.

Answers are full of source code that has the same names, so the value must look like a literal.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from adapters.redaction import Span
from adapters.redaction.values import is_hash_or_uuid, is_opaque, is_path, is_placeholder

_MAX_NAME = 64  # characters
_MAX_NAMES_IN_WORD = 4  # `key=key=key=…` would have the same text judged over and over
_MAX_JUDGED = 256  # characters of a value that are looked at; a longer one is still hidden whole


class _Kind(Enum):
    PASSWORD = auto()  # chosen by a person, so it may look like anything
    CREDENTIAL = auto()  # surely a secret, if the value is a literal
    AMBIGUOUS = auto()  # a lexer has tokens too: only an opaque value counts
    KEY = auto()  # and caches have keys, which are often hashes


_KINDS = (
    (_Kind.PASSWORD, re.compile(r"(?:pass(?:word|wd|phrase|code)|(?:db|mysql)_pwd|._pass)$|^pwd$")),
    (
        _Kind.CREDENTIAL,
        re.compile(
            r"(?:secret|secret_key_base"
            r"|(?:api|access|secret|private|signing|encryption|master|account|license|auth|app"
            r"|subscription|preshared)_?key"
            r"|(?:api|access|auth|refresh|bot|bearer|session|private|github|gh|npm)_?token)$"
        ),
    ),
    (_Kind.AMBIGUOUS, re.compile(r"(?:token|credentials?|authorization|(?:^|_)(?:auth|pass))$")),
    (_Kind.KEY, re.compile(r"(?:^|_)(?:key|key_data|sig|signature)$")),
)
_NOT_SECRET = re.compile(
    r"(?:public|pub|publishable|idempotency|cache|primary|foreign|sort|partition)_?key$"
    r"|(?:page|next|continuation|cancellation|eos|bos|pad|unk)_?token$"
    r"|(?:first|second|last|next|render|single|multi|one|two)_pass$"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[.-]")

# Searched for in lower-cased text, which is several times quicker than ignoring case.
NAME_END = re.compile(
    r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|key(?:_base|-data)?|credentials?"
    r"|auth(?:orization)?|sig(?:nature)?)"
    r"""(?P<sign>(?:\\?["']\]?|\*\*)?(?:: ?[a-z&]{3,9} = |[ \t]{0,32}(?::=|=>|=(?!=)|:(?!:)|：))"""
    r"(?:\*\* )?[ \t]{0,32}| )"
)
_NAME_START = re.compile(r"[\w.-]*", re.ASCII)  # matched against reversed text
_QUOTED = re.compile(r"""[bru]?(\\?["'`])((?:(?!\1)(?:[^\\\n]|\\.))*+)\1""")
_CONCATENATION = re.compile(r"""["']\+([A-Za-z_][\w.]{0,63}+)[+(),;\s]""")  # `"secret: "+name`
_BARE = r"""[!#-%*+\--:=?-Z^_a-z|~]"""  # ASCII, less quotes, brackets and separators
_BARE_VALUE = re.compile(rf"{_BARE}+")
_SHELL_VALUE = re.compile(r"""[^\s"'`\\;]*[^\s"'`\\;,)\]}]""")
_DEFAULT = re.compile(
    r""":?(?![?+]|\d+(?::\d+)?\})[-=]?+["']?([^\s"'{}:?+][^\n"'{}]{0,255}+)["']?\}"""
)

# A name in capitals, then what may stand between it and its value when no sign does.
PAIR_LEAD = (
    r"""(?:\b(?:ENV|setx|setenv|set -[a-zU]{1,3}) (?P<command>[A-Z][A-Z0-9_]{0,63}+) ["']?"""
    r"""|\bname"?: ?"?(?P<entry>[A-Z][A-Z0-9_]{0,63}+)"?,?\s{0,40}"?value"?: ?["']?"""
    r"""|\b(?:define|setdefault|getenv|[Ss]etenv|environ\.get)\(["'](?P<call>[A-Z][A-Z0-9_]{0,63}+)"""
    r"""["'], ?["'])"""
)
_PAIR = re.compile(rf"""{PAIR_LEAD}(?P<value>[^\s"']++)""")
_PAIR_CUES = ("ENV ", "set", "value", "define(", "env")

_EXPRESSION = re.compile(r"[*&!@:-]{0,2}[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_]\w*)*[!?.:]?")
_SECRET_WORD = re.compile(r"pass|pwd?\b|secret|token|key|credential|密碼|密码", re.IGNORECASE)
_NUMBERED_VARIABLE = re.compile(r"(?:pass[a-z]*|secret|token|key|[a-z]+_[a-z_]*)\d")
_TYPE_OR_PROSE = re.compile(
    r"(?i:str|string|bytes|int|bool|boolean|text|any|unknown|number|object|varchar|buffer"
    r"|options?|flags?|arguments?|parameter|value|with|when|instead|from|missing|invalid|incorrect)"
    r"|(?:[A-Z][a-z]{2,}){2,}|\w*(?:Private|Signing)Key\w*|Uint8Array|Base64\w*"
)


def _kind_of(name: str) -> _Kind | None:
    words = _WORD_BREAK.sub("_", name).lower().strip("_")
    if _NOT_SECRET.search(words):
        return None
    return next((kind for kind, pattern in _KINDS if pattern.search(words)), None)


def is_secret_name(name: str) -> bool:
    """Whether an environment variable of this name holds a secret."""
    return _kind_of(name) is not None or name.upper().endswith(("_PAT", "_PIN", "_PW", "_SALT"))


def is_secret_value(name: str, value: str) -> bool:
    """Whether this string, stored under this name, is a secret."""
    kind = _kind_of(name)
    return kind is not None and _literal_is_secret(kind, value[:_MAX_JUDGED])


def assigned_secrets(text: str) -> Iterator[Span]:
    lowered = text.replace("İ", "i").lower()  # the one letter whose lower case is longer
    done = word_end = names_in_word = 0
    for match in NAME_END.finditer(lowered):
        if match.start() >= word_end:
            word = _BARE_VALUE.match(text, match.end())
            word_end, names_in_word = word.end() if word else 0, 0
        names_in_word += 1
        if match.start() < done or names_in_word > _MAX_NAMES_IN_WORD:
            continue
        name = _name_before(text, match.start("sign"))
        if match["sign"] == " " and not name.startswith("--") and "_secret_" not in name:
            continue
        if not (kind := _kind_of(name)):
            continue
        if text.endswith("${", 0, match.start("sign") - len(name)):
            span = _default_at(text, match.start("sign"), kind)
        else:
            span = _secret_at(text, match.end(), kind, name, match["sign"])
        if span:
            done = span[1]
            yield span


def paired_secrets(text: str) -> Iterator[Span]:
    """`ENV NAME x`, `define("NAME", "x")`, and the `name` and `value` of a container's variable."""
    if not any(cue in text for cue in _PAIR_CUES):
        return
    for pair in _PAIR.finditer(text):
        if is_secret_value(pair["command"] or pair["entry"] or pair["call"], pair["value"]):
            yield pair.span("value")


def _name_before(text: str, end: int) -> str:
    match = _NAME_START.match(text[max(0, end - _MAX_NAME) : end][::-1])
    return match[0][::-1] if match else ""


def _default_at(text: str, start: int, kind: _Kind) -> Span | None:
    """Of all that may follow the name in `${NAME…}`, only a default is a value."""
    default = _DEFAULT.match(text, start)
    return default.span(1) if default and _literal_is_secret(kind, default[1]) else None


def _secret_at(text: str, start: int, kind: _Kind, name: str, sign: str) -> Span | None:
    if (joined := _CONCATENATION.match(text, start)) and not is_opaque(joined[1]):
        return None
    if quoted := _QUOTED.match(text, start):
        # In `input("Password: ") + x("`, the quote closes a string and does not open one.
        is_literal = not quoted[2].startswith((")", ",", " ", ";"))
        secret = is_literal and _literal_is_secret(kind, quoted[2][:_MAX_JUDGED])
        return quoted.span(2) if secret else None
    start += text.startswith(('"', "'"), start)  # a string that was cut before its end
    in_shell = (sign == "=" and name.isupper()) or name.startswith("--")
    pattern = _SHELL_VALUE if in_shell and kind is _Kind.PASSWORD else _BARE_VALUE
    judged = pattern.match(text, start, start + _MAX_JUDGED)
    if not judged:
        return None
    value, after = judged[0], text[judged.end() : judged.end() + 1]
    if is_placeholder(value) or is_path(value) or _is_code(value, after):
        return None
    if in_shell and sign == "=":
        secret = _literal_is_secret(kind, value) or (kind is _Kind.KEY and is_opaque(value))
    else:
        secret = _bare_is_secret(kind, value, sign, after)
    return (pattern.match(text, start) or judged).span() if secret else None


def _is_code(value: str, after: str) -> bool:
    """A call, a subscript, an attribute or the next option."""
    if value.startswith("--") or re.match(r"[\w.]+[(\[](?:[\w.]*\)?)$", value):
        return True
    if not _EXPRESSION.fullmatch(value):
        return False
    is_attribute = re.search(r"\w(?:\??\.|::|->)[A-Za-z_]{2}", value) is not None
    return after in ("(", "[", "<") or (is_attribute and not is_opaque(value))


def _literal_is_secret(kind: _Kind, value: str) -> bool:
    if not value or is_placeholder(value) or is_path(value) or "${" in value:
        return False
    if is_opaque(value):
        return kind is not _Kind.KEY or (len(value) >= 20 and not is_hash_or_uuid(value))
    is_label = _SECRET_WORD.search(value) and re.fullmatch(
        r"[A-Z_]+|Password|[^\d]* [^\d]*|[^!-~]+", value
    )
    if is_label:  # "Enter your password", or the name of the variable that holds it
        return False
    if kind is _Kind.PASSWORD:
        return True
    if kind is _Kind.CREDENTIAL:
        return len(value) >= 6 and " " not in value
    return kind is _Kind.AMBIGUOUS and _mixes_letters_and_digits(value)


def _bare_is_secret(kind: _Kind, value: str, sign: str, after: str) -> bool:
    """Without quotes it may be a variable, a type or the next word of a sentence."""
    last_word = value.rpartition(".")[2]
    if _TYPE_OR_PROSE.fullmatch(last_word) or (kind is not _Kind.PASSWORD and value.isdigit()):
        return False
    if not _EXPRESSION.fullmatch(value) or is_opaque(value):
        return len(value) >= 4 and _literal_is_secret(kind, value)
    if re.search(r"\d", value):
        is_variable = sign == " = " and _NUMBERED_VARIABLE.fullmatch(value)
        return not is_variable and _literal_is_secret(kind, value)
    if kind is not _Kind.PASSWORD or _SECRET_WORD.search(value) or "_" in value or len(value) < 4:
        return False
    if sign == "=":
        return after not in (",", ")")  # those would make it a keyword argument
    return sign == " " or (sign.strip() == ":" and after in ("", "\n", "\r"))


def _mixes_letters_and_digits(value: str) -> bool:
    return len(value) >= 8 and " " not in value and len(re.findall(r"\d", value)) >= 3
