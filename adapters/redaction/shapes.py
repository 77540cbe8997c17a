"""Secrets that give themselves away: by their issuer's prefix, or by the syntax around them."""

import re
from collections.abc import Callable, Iterator

from adapters.redaction import Span
from adapters.redaction.values import is_opaque, is_placeholder

# No word begins like these, so they count wherever they stand.
_UNMISTAKABLE = (
    r"sk-(?:ant-[a-z]{3,5}\d\d|proj|svcacct|or-v1)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    r"gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16,}",  # GitLab
    r"xox[abeprs]-\d[\w-]{12,}|xapp-\d-[\w-]{16,}",  # Slack
    r"GOCSPX-[\w-]{20,}|ya29\.[\w.-]{20,}",  # Google OAuth
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"pypi-AgE[\w-]{30,}",
    r"do[opr]_v1_[0-9a-f]{40,}",  # DigitalOcean
    r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}",  # Shopify
    r"dckr_pat_[\w-]{20,}",
    r"lin_api_[A-Za-z0-9]{30,}",  # Linear
)
# These count at the start of a word.
_PREFIXED = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    r"AIza[\w-]{30,}|1//0[\w-]{30,}",  # Google
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}",  # Stripe
    # npm, Hugging Face, Groq, Replicate, Notion, Supabase, Kiro, Netlify
    r"(?:npm|hf|gsk|r8|ntn|sbp|ksk|nfp)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|tvly)-[A-Za-z0-9]{30,}",  # xAI, Perplexity, Tavily
    r"SG\.[\w-]{20,24}\.[\w-]{30,}",  # SendGrid
    r"hv[sbr]\.[A-Za-z0-9][\w-]{23,}",  # Vault
    r"dp\.(?:pt|st|sa)\.[\w.-]{30,}",  # Doppler
    r"dapi[0-9a-f]{32,}|SK[0-9a-f]{32}(?![A-Za-z0-9])",  # Databricks, Twilio
    r"(?:glsa|glc|sntry[su]|figd|sb_secret)_[\w+/=-]{28,}",  # Grafana, Sentry, Figma, Supabase
    r"ATATT3[\w=-]{40,}|PMAK-[0-9a-f-]{40,}|tskey-[a-z]{3,8}-[\w-]{20,}",  # Atlassian and others
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}(?P<discord>)",
    r"sk[-_][\w-]{20,}(?P<generic>)",
    r"(?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*[\w-]",  # JSON Web Token
)
_TELEGRAM = r"(?<!\d)\d{5,16}+(?::|%3[Aa])(?:AA[\w-]{28,}|[\w-]{35}(?![\w-])(?P<bot>))"
# A word also starts after an escape: a quoted newline, a percent-encoded sign, a terminal colour.
WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
_TOKEN = re.compile(
    "|".join([*_UNMISTAKABLE, f"{WORD_START}(?:{'|'.join(_PREFIXED)})", _TELEGRAM]), re.ASCII
)
_LONG_WORD = re.compile(r"[\w.:%/+=-]{20,}", re.ASCII)


def issued_tokens(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):  # ordinary text has few, which keeps it cheap
        for match in _TOKEN.finditer(text, *word.span()):
            # A named group marks a shape that a long name could have too.
            if not is_placeholder(match[0]) and (not match.lastgroup or is_opaque(match[0])):
                yield match.span()


_KEY_EDGE = r"-----{} [A-Z0-9 ]{{0,24}}PRIVATE KEY(?: BLOCK)?-----"
KEY = re.compile(
    rf"{_KEY_EDGE.format('BEGIN')}(?P<body>(?:[^-]++|-(?!----[BE]))*+)"
    rf"(?P<end>{_KEY_EDGE.format('END')})?"
)
_KEY_LINE = re.compile(r"[A-Za-z0-9+/=]{16,}")
_KEY_LINE_GAP = 120  # characters: room for line numbers, quotes or the headers of an encrypted key
_KEY_TAIL = re.compile(rf"^(?:[A-Za-z0-9+/=]++\r?\n)++(?P<end>{_KEY_EDGE.format('END')})?", re.M)
_PUTTY_KEY = re.compile(r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++(?:\r?\n|$))+)")


def private_keys(text: str) -> Iterator[Span]:
    """Whole ones, and those that `head` or `tail` cut. Code that names the header stays."""
    yield from (match.span(1) for match in _PUTTY_KEY.finditer(text))
    if "PRIVATE KEY" not in text:
        return
    for key in KEY.finditer(text):
        start = end = key.start("body")
        for line in _KEY_LINE.finditer(text, *key.span("body")):
            if line.start() - end > _KEY_LINE_GAP and not key["end"]:
                break
            end = line.end()
        if end > start:
            yield key.start(), key.end() if key["end"] else end
    yield from (match.span() for match in _KEY_TAIL.finditer(text) if match["end"])


_USERINFO = re.compile(r"""://([^\s/:@"'<>?#]*+)(?::([^\s/"'`<>]+))?@""")
_WEBHOOK = re.compile(
    r"https://(?:hooks\.slack\.com/(?:services|workflows|triggers)"
    r"|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
    re.ASCII,
)


def url_credentials(text: str) -> Iterator[Span]:
    for match in _USERINFO.finditer(text):
        user, password = match.groups()
        if is_opaque(user) and not is_placeholder(user):
            yield match.span(1)
        # `host:8080?mail=a@b` has a port, not a password.
        if password and not is_placeholder(password) and not re.match(r"\d+[?,]", password):
            yield match.span(2)
    yield from (match.span(1) for match in _WEBHOOK.finditer(text) if is_opaque(match[1]))


def _always(value: str) -> bool:
    return True


def _is_not_a_word(value: str) -> bool:
    return is_opaque(value) or (len(value) >= 6 and re.search(r"[\d!@#$%^&*+=]", value) is not None)


def _has_session(cookies: str) -> bool:
    return any(is_opaque(part) for part in re.split("[=; ]", cookies))


_QUOTE = r"""\\?["'`]?"""
ARGUMENT = r"""(?:"([^"\n]{1,256})"|'([^'\n]{1,256})'|([^\s"'`-][^\s"'`]*+))"""
_WORD = r"([!#-&*+\--:=?-Z^_a-z|~]*[!#-&*+/-9=@-Z^_a-z~])"  # no quotes, brackets or full stop
_SAME_COMMAND = r"\b[^\n|;&]{0,200}?\s"

# A word that must be in the text, a pattern whose last group is the value, and a test of that.
_PHRASE_TABLE: tuple[tuple[str, str, Callable[[str], bool]], ...] = (
    (
        "authorization",
        rf"(?i:authorization){_QUOTE}\]? ?[:=,] *{_QUOTE}(?i:bearer|basic|token|bot|apikey|key"
        rf"|negotiate|ntlm) +(?!(?i:tokens?|auth[a-z]*|headers?|scheme|and|or|is)\b){_WORD}",
        _always,
    ),
    ("authorization", r"(?i:authorization): *(?:Digest|OAuth|AWS[\w-]{0,20}) ([^\n']+)", _always),
    ("bearer", r"(?i:bearer) +([\w.~+/=-]{12,})", is_opaque),
    ("cookie", rf"(?i:cookie){_QUOTE}: *{_QUOTE}([\w.-]++=[^\n\"'\\]+)", _has_session),
    ("curl", rf"curl{_SAME_COMMAND}(?:-u|--user)[ =]?[\"']?[\w.@-]*+:([^\s\"']+)", _always),
    ("mysql", rf"mysql[a-z]{{0,6}}{_SAME_COMMAND}-p{ARGUMENT}", _always),
    ("sshpass", rf"sshpass +-p *{ARGUMENT}", _always),
    ("redis-cli", rf"redis-cli{_SAME_COMMAND}-a +{ARGUMENT}", _always),
    (" login", rf"(?:docker|podman|az) login{_SAME_COMMAND}-p +{ARGUMENT}", _always),
    ("mongo", rf"mongo(?:sh|dump|restore){_SAME_COMMAND}-p +{ARGUMENT}", _always),
    ("pass:", rf"-pass(?:in|out)? pass:{ARGUMENT}", _always),  # openssl
    ("echo ", rf"echo {ARGUMENT} ?\| ?sudo -S", _always),
    ("-stdin", rf"echo {ARGUMENT} ?\|[^\n|;&]{{0,200}}?--password-stdin", _always),
    ("secret set", rf"gh secret set{_SAME_COMMAND}(?:-b|--body)[ =]{ARGUMENT}", _always),
    ("requirepass", rf"requirepass {ARGUMENT}", _is_not_a_word),
    ("-signature=", r"X-(?:Amz|Goog)-Signature=([0-9a-f]{32,})", _always),
    ("identified by", r"(?i:identified by) '([^'\n]{1,256})'", _always),
    ("password '", r"(?:PASSWORD|(?:with|encrypted) password) '([^'\n]{1,256})'", _always),
    ("machine ", r"machine \S++\s++login \S++\s++password (\S+)", _always),  # .netrc
    ("</", r"<(?i:password|secret|token|api_?key)>([^<\s]+)</", _always),
    (" is", rf"(?i:password|passphrase|passcode) is:? {_QUOTE}{_WORD}", _is_not_a_word),
    (" is", rf"(?i:token|secret|api[ _]key) is:? {_QUOTE}{_WORD}", is_opaque),
    ("密", rf"密[碼码] ?(?:[是為为:：=]|改成)[:：]? ?[「\"'`]?{_WORD}", _is_not_a_word),
    ("", rf"(?:金鑰|密鑰|密钥|權杖|令牌) ?[是為为:：=][:：]? ?[「\"'`]?{_WORD}", is_opaque),
)
_PHRASES = [(cue, re.compile(pattern, re.ASCII), test) for cue, pattern, test in _PHRASE_TABLE]


def phrases(text: str) -> Iterator[Span]:
    """Headers, commands and sentences in which a secret has a fixed place."""
    lowered = text.lower()
    for cue, pattern, is_secret in _PHRASES:
        if cue not in lowered:
            continue
        for match in pattern.finditer(text):
            group = match.lastindex or 0
            if not is_placeholder(match[group]) and is_secret(match[group]):
                yield match.span(group)
