"""What a value looks like, taken alone."""

import re

_MIN_OPAQUE = 12  # characters

_PLACEHOLDER = re.compile(
    r"""
      \$[{(].* | \$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*) | \$env:\w+ | %\w+% | %\(\w+\)s | %[svrq]
    | (?:\$\d{1,2}|[?:]\d{1,2}|[:@]p\d{1,2})(?:::\w+)?\W*  # a parameter of a script or a query
    | \#?\{.*\} | \{\{.* | <.*> | (?i:\[redacted\]).* | \W+
    | .{0,12}(?:\.\.\.|…|\*{3,}+|(?i:x{4,}+))
    | (?i: (?:[a-z]{2,4}[-_])? (?: (?:your|insert|replace)[-_ ][a-z_ -]+ | xxx | redacted/[a-z]?
                                 | (?:test|fake|dummy|example)[-_](?:api[-_])?(?:key|token) ) )
    | (?i: true | false | none | null | nil | undefined
         | yes | no | on | off | empty | unset | required | optional | redacted | hidden
         | placeholder | todo | enabled | disabled | include | omit | same-origin | inherit )
    """,
    re.VERBOSE | re.DOTALL,
)
_STOCK_PASSWORD = re.compile(
    r"postgres(?:ql)?|mysql|mariadb|redis|mongo(?:db)?|rabbitmq|elastic|minio(?:admin)?|neo4j"
    r"|docker|admin|root|user|guest|default|local(?:host)?|dev(?:elopment)?|test(?:ing)?|demo"
    r"|example|pass(?:word)?|secret|token|changeme|dummy|ollama",
    re.IGNORECASE,
)
_SAMPLE_WORD = re.compile(
    r"wrong|correct|valid|bad|test|fake|mock|dummy|sample|example|pass|secret|hunter2", re.I
)
_MAX_TRIVIAL = 5  # characters
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w.@ /-]*|[A-Za-z]:\\.*|[\w./-]+\.(?:pem|key|json|txt|p12)")
_HASH_OR_UUID = re.compile(r"[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_RUN = re.compile(r"[A-Za-z0-9]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")


def is_placeholder(value: str) -> bool:
    """`$TOKEN`, `<password>`, `****`, `None`: what stands where a secret would go."""
    return _PLACEHOLDER.fullmatch(value) is not None


def is_stock_password(value: str) -> bool:
    """What a development set-up is given, and what everyone would try first."""
    return _STOCK_PASSWORD.fullmatch(value) is not None


def is_sample(value: str) -> bool:
    """What a test or a manual uses for a secret."""
    says_so = is_stock_password(value) or _SAMPLE_WORD.search(value) is not None
    return len(value) <= _MAX_TRIVIAL or (says_so and not is_opaque(value))


def is_path(value: str) -> bool:
    return _PATH.fullmatch(value) is not None and not _is_jumbled(value)


def is_hash_or_uuid(value: str) -> bool:
    return _HASH_OR_UUID.fullmatch(value) is not None


def is_opaque(value: str) -> bool:
    """Whether it looks generated, unlike `en_US.UTF-8`, `gpt-4o-mini` or `getUserToken`."""
    if len(value) < _MIN_OPAQUE or not value.isascii() or " " in value:
        return False
    if is_hash_or_uuid(value):
        return len(value) >= 20 or not value.isdigit()  # chat ids and timestamps are numbers
    if _PATH.fullmatch(value):
        return _is_jumbled(value)
    runs = _RUN.findall(value)
    return _is_jumbled(value) or any(map(_is_jumbled_run, runs))


def is_unlike_a_setting(value: str) -> bool:
    """A lower bar than `is_opaque`, for a place where secrets are expected."""
    if not value.isascii() or " " in value or is_path(value) or value.startswith(("/", "~", "{")):
        return is_opaque(value)
    has_both = re.search(r"[A-Za-z]", value) and re.search(r"[\d!#%^&]", value)
    longest = max(map(len, re.split(r"[-_./:,]", value)))
    is_one_long_word = value.isalpha() and len(value) >= 16
    return is_opaque(value) or is_one_long_word or (bool(has_both) and longest >= _MIN_OPAQUE)


def _is_jumbled(value: str) -> bool:
    """Words keep to one kind of character for a while. Random text changes every two or three."""
    runs = _RUN.findall(value)
    letters = sum(map(len, runs))
    changes = len(_PIECE.findall(value)) - len(runs)
    return letters >= 10 and changes >= letters / 3.6


def _is_jumbled_run(run: str) -> bool:
    if len(run) < _MIN_OPAQUE or run.isdigit():
        return False
    pieces = _PIECE.findall(run)
    numbers = sum(piece.isdigit() for piece in pieces)
    if numbers >= 3 or len(run) / len(pieces) < 3:
        return True
    return len(run) >= 20 and numbers >= 2
