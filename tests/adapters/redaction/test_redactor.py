"""Every secret here is made up, and built as the test runs so that no scanner mistakes it."""

import base64
import json
import random
import string
from dataclasses import fields
from typing import get_args
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters import events as e
from adapters.redaction.redactor import MASK, Redactor, redact_event, secrets_among

rng = random.Random(7)
redact = Redactor()


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(rng.choices(alphabet, k=length))


def hexadecimal(length):
    return made_up(length, "0123456789abcdef")


def edge(word, kind="RSA "):
    return f"-----{word} {kind}PRIVATE KEY-----"


CAPITALS = string.ascii_uppercase + "234567"
TOKENS = {
    "anthropic": "sk-ant-api03-" + made_up(90),
    "openai project": "sk-proj-" + made_up(40) + "_" + made_up(60),
    "openai legacy": "sk-" + made_up(48),
    "deepseek": "sk-" + hexadecimal(32),
    "github classic": "ghp_" + made_up(36),
    "github fine-grained": "github_pat_" + made_up(22) + "_" + made_up(59),
    "gitlab": "glpat-" + made_up(20),
    "slack": "xoxb-" + made_up(12, string.digits) + "-" + made_up(24),
    "aws key id": "AKIA" + made_up(16, CAPITALS),
    "google key": "AIza" + made_up(35),
    "google oauth": "ya29." + made_up(70),
    "google client": "GOCSPX-" + made_up(28),
    "stripe": "sk_live_" + made_up(24),
    "stripe webhook": "whsec_" + made_up(32),
    "npm": "npm_" + made_up(36),
    "pypi": "pypi-AgE" + made_up(80),
    "hugging face": "hf_" + made_up(34, string.ascii_letters),
    "groq": "gsk_" + made_up(52),
    "xai": "xai-" + made_up(80),
    "sendgrid": f"SG.{made_up(22)}.{made_up(43)}",
    "vault": "hvs." + made_up(40),
    "digitalocean": "dop_v1_" + hexadecimal(64),
    "shopify": "shpat_" + hexadecimal(32),
    "docker": "dckr_pat_" + made_up(27),
    "age": "AGE-SECRET-KEY-1" + made_up(58, CAPITALS),
    "telegram": made_up(10, "123456789") + ":AA" + made_up(33),
    "discord": f"M{made_up(25)}.{made_up(6)}.{made_up(38)}",
    "jwt": f"eyJ{made_up(33)}.eyJ{made_up(60)}.{made_up(43)}",
}
IN_CONTEXT = [
    ("https://api.telegram.org/bot{}/getMe", TOKENS["telegram"]),
    ("postgres://app:{}@db.internal:5432/main", "s3cr@t" + made_up(4)),
    ("redis://:{}@cache:6379", "swordfish"),
    ("git clone https://{}@example.com/a.git", hexadecimal(40)),
    ("https://hooks.slack.com/services/{}", "T024BE7LD/B01ABCDEF/" + made_up(24)),
    ("https://example.com/v1?user=me&api_key={}&page=2", hexadecimal(32)),
    ("https://example.com/blob?sv=2024&sig={}", made_up(43) + "%3D"),
    ("curl -H 'Authorization: Bearer {}' example.com", "abc123"),
    ("Authorization: Basic {}", made_up(22) + "=="),
    ('{{"authorization": "{}"}}', made_up(30)),
    ("X-Api-Key: {}", hexadecimal(32)),
    ("Cookie: {}", "theme=dark; sid=" + made_up(26)),
    ("curl -s -u admin:{} example.com", "letmein"),
    ("mysql -u root -p{} shop", made_up(9)),
    ("sshpass -p '{}' ssh host", "two words"),
    ("docker login -u me -p {}", made_up(10)),
    ("deploy --password {} --force", "swordfish"),
    ("deploy --token={}", made_up(20)),
    ("export DB_PASSWORD={}", "a&b(c" + made_up(4)),
    ("PGPASSWORD={} psql", "postgres"),
    ("AWS_SECRET_ACCESS_KEY={}", made_up(20) + "/" + made_up(19)),
    ("aws_secret_access_key = {}", "/" + made_up(39)),
    ("MAILGUN_KEY={}", hexadecimal(32)),
    ("password={}", "hunter2"),
    ("${{DB_PASSWORD:-{}}}", "hunter2"),
    ("${{db.password:{}}}", "hunter2"),
    ("PASSWORD={}", "$1$" + made_up(22)),
    ("  password: {}\n  port: 5432", "swordfish"),
    ("password: {}", "Swordfish"),
    ('password = "{}"', "correct horse battery staple"),
    ('password: str = "{}"', made_up(8)),
    ('{{"clientSecret": "{}", "id": 3}}', made_up(12)),
    ('{{\\"password\\": \\"{}\\"}}', made_up(8)),
    ("config['api_key'] = '{}'", "0f8fad5b-d9cb-469f-a165-" + hexadecimal(12)),
    ("Server=db;User Id=sa;Password={};", made_up(10)),
    ("AccountName=a;AccountKey={};", made_up(400) + "=="),
    ("//registry.example.com/:_authToken={}", made_up(36)),
    ("<password>{}</password>", made_up(8)),
    ("machine example.com login me password {}", "swordfish"),
    ("CREATE USER a IDENTIFIED BY '{}';", "swordfish"),
    ("- name: DB_PASSWORD\n  value: {}", "swordfish"),
    ('{{"name": "API_KEY", "value": "{}"}}', made_up(32)),
    ("ENV API_TOKEN {}", made_up(32)),
    ("define('DB_PASSWORD', '{}');", "swordfish"),
    ('os.environ.setdefault("SECRET_KEY", "{}")', made_up(40)),
    ("echo '{}' | sudo -S ls", "sword fish"),
    ("echo {} | docker login -u me --password-stdin", made_up(24)),
    ("openssl enc -pass pass:{} -in a", "swordfish"),
    ("gh secret set DEPLOY --body {}", made_up(24)),
    ("mongosh -u app -p {}", "swordfish"),
    ("requirepass {}", made_up(20)),
    ("https://example.com/a?X-Amz-Signature={}&b=1", hexadecimal(64)),
    ("my password is {}.", "Tr0ub4dor&3"),
    ("**Password:** `{}`", made_up(9)),
    ("資料庫密碼是{}，不要外流", "abc" + made_up(5, string.digits)),
]
INNOCENT = [
    "commit " + hexadecimal(40),
    "sha256:" + hexadecimal(64),
    "id 0f8fad5b-d9cb-469f-a165-70867728950e",
    f'"integrity": "sha512-{made_up(86)}=="',
    "cache_key=" + hexadecimal(32),
    "key: 0f8fad5b-d9cb-469f-a165-70867728950e",
    "toolu_01" + made_up(22),
    "/home/dev/project/src/auth/token_store.py:42",
    "src/auth/password.py: 3 errors",
    "tests/test_token.py::test_password_is_hashed PASSED",
    "PWD=/home/dev/project",
    "private_key = /etc/ssl/private/site.pem",
    "password = get_password()",
    "password = os.environ['DB_PASSWORD']",
    "password = self.password",
    "password = password2",
    "connect(user=user, password=password)",
    "connect(password=value, port=1)",
    "def login(user: str, password: str) -> None:",
    "password: SecretStr",
    "password: Optional[str] = None",
    "password: string;",
    "password: req.body.password,",
    'password = input("Password: ") or ask("again")',
    'if password == "":',
    '"password": "Enter your password"',
    "password: ********",
    "PASSWORD=$DB_PASSWORD",
    "${DB_PASSWORD:?not set}",
    "POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?err}",
    "${API_TOKEN:+--with-token1234} ${DB_PASSWORD:0:4} ${DB_PASSWORD:-} ${DB_PASSWORD:-$OTHER}",
    "update users set password = $1 where id = $2",
    "set password = $2::text, secret = ?1, api_key = @p0",
    'PASSWORD="$1"',
    'write([]byte("secret: "+sampleValue), "a")',
    'api_key = "[REDACTED]"',
    "sed 's/api_key=[^ ]*/api_key=REDACTED/g'",
    "API_KEY=test_key API_KEY=abc_xxx API_KEY=abc_your_production_key",
    "postgres://app:$1@db",
    "PASSWORD=$(cat /run/secrets/db)",
    "token: str",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "id-token: write",
    "token = tokens[0]",
    'token = "identifier"',
    "const token = await getAccessToken();",
    "max_tokens=4096",
    "input_tokens: 123456789",
    "next_page_token=" + made_up(20),
    "bot_token_env: AGEND_BOT_TOKEN",
    'api_key = "OPENAI_API_KEY"',
    "apiKey: process.env.API_KEY",
    "API_KEY=your-api-key-here",
    "OPENAI_API_KEY=sk-...",
    "secret = base64.b64decode(raw)",
    "secret: Uint8Array",
    "private_key: ed25519.Ed25519PrivateKey",
    "sorted(rows, key=lambda row: row.name)",
    "credentials: 'same-origin'",
    'headers = {"Authorization": f"Bearer {token}"}',
    "Authorization: Bearer $TOKEN",
    "Authorization: Bearer <token>",
    "Use Bearer authentication for this.",
    "The password is incorrect.",
    "Reset the password: click the link in the mail.",
    "--- PASS: TestLogin2 (0.00s)",
    "docker login --password-stdin",
    'echo "$TOKEN" | docker login --password-stdin',
    "- name: LOG_LEVEL\n  value: debug2",
    'os.getenv("DB_PASSWORD", "")',
    "ENV API_KEY $API_KEY",
    "docker run --name mongo -p 27017:27017 mongo",
    "Pass the --password option to it.",
    "mysql -u root -p shop",
    "ssh://git@example.com:22/a.git",
    "postgres://app:${PASSWORD}@db/main",
    "http://localhost:8080/users/@me",
    "pip install sk-learn-compatible-estimators",
    "task-runner-configuration-overview-2024",
    "npm_config_registry and hf_hub_download_with_retries",
    f'if pem.startswith("{edge("BEGIN")}"): return load(pem)',
    f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAA{made_up(44)} dev@box",
    "密碼是必填欄位，密碼：請輸入八個字元",
    "2026-12-25T08:00:00.123456+00:00",
]


@pytest.mark.parametrize("kind", TOKENS)
def test_an_issued_token_is_hidden_wherever_it_stands(kind):
    for around in ("{}", "use {} now", "金鑰{}請收好", '"a\\n{}"', "\x1b[31m{}\x1b[0m", "x={}&y"):
        assert redact(around.format(TOKENS[kind])) == around.format(MASK)


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT, ids=[text for text, _ in IN_CONTEXT])
def test_a_secret_is_hidden_and_what_surrounds_it_stays(around, secret):
    assert redact(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize("text", INNOCENT)
def test_a_look_alike_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", "\n    12→", "\n+", "\n-", '"\n  "'])
def test_a_private_key_is_hidden_however_its_lines_are_shown(separator):
    key = separator.join([edge("BEGIN"), made_up(64), made_up(64), "Ab==", edge("END")])
    assert redact(f"before {key} after") == f"before {MASK} after"


def test_a_private_key_cut_at_either_end_is_hidden():
    body = f"{made_up(64)}\n{made_up(64)}"
    assert redact(f"{edge('BEGIN', 'OPENSSH ')}\n{body}\n(cut)") == f"{MASK}\n(cut)"
    assert redact(f"$ tail key\n{body}\n{edge('END', '')}\n") == f"$ tail key\n{MASK}\n"


def test_a_known_value_is_hidden_in_its_escaped_forms_too():
    secret = 'p@ss "wörd"/1'
    text = f"{secret} {quote(secret, safe='')} {json.dumps(secret)}"
    assert Redactor([secret])(text) == f'{MASK} {MASK} "{MASK}"'


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
@pytest.mark.parametrize("before", [0, 1, 2, 45])  # the last puts a line break inside it
def test_a_known_value_is_hidden_in_base64(encode, before):
    secret = "open~sesame?>" + made_up(12)
    encoded = encode(f"{'x' * before}{secret}\n".encode()).decode()
    left = Redactor([secret])(encoded).replace(MASK, "")
    assert len(left) <= len(encoded) - len(secret)
    assert Redactor([made_up(25)])(encoded) == encoded


def test_known_values_that_overlap_leave_nothing_behind():
    assert Redactor(["abcdefgh", "efghijkl", "abcdef", ""])("<abcdefghijkl>") == f"<{MASK}>"


def test_a_short_known_value_does_not_eat_into_words():
    assert Redactor(["late"])("the latest is late") == f"the latest is {MASK}"


FRAGMENTS = [*TOKENS.values(), *(a.format(s) for a, s in IN_CONTEXT), *INNOCENT, MASK, *" \n\"'=:"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=6).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    redactor = Redactor(["redacted", "swordfish"])
    once = redactor(text)
    assert redactor(once) == once


HOSTILE = ["a", "1", "eyJ-", "sk-", "://a:", "token=", 'key="\\', "x", "curl ", "cookie:a", "A\n"]


@pytest.mark.parametrize("unit", [*HOSTILE, edge("BEGIN"), "PASSWORD=$A", "password is "])
def test_a_secret_after_hostile_text_is_still_found(unit):
    text = unit * (50_000 // len(unit)) + "\n" + TOKENS["jwt"]
    assert redact(text).endswith(MASK)


def test_every_text_field_of_every_event_is_redacted():
    s = TOKENS["npm"]
    with_text = [
        e.UserMessage(s),
        e.AssistantText(s),
        e.TextDelta(s, first=True),
        e.ToolStarted("1", s, e.Category.READ, s, s, (s,)),
        e.ToolFinished("1", True, s),
        e.ApprovalRequested("1", s, s, s),
        e.ApprovalSkipped(s),
        e.QuestionAsked("1", s, (s, s)),
        e.PlanUpdated((e.PlanStep(s, False),)),
        e.SubagentFinished(s, s),
        e.LimitReported(s, 0.5),
        e.TurnEnded(e.Outcome.FAILED, s, e.Failure(e.Cause.OTHER, s, s)),
    ]
    for event in with_text:
        assert repr(redact_event(event, redact)) == repr(event).replace(s, MASK)
    for kind in set(get_args(e.Event)) - set(map(type, with_text)):
        assert all(f.type is not str or f.name.endswith("_id") for f in fields(kind))


def test_ids_and_categories_survive_redaction():
    event = e.ToolStarted("search", "Grep", e.Category.SEARCH)
    assert redact_event(event, Redactor(["search"])) == event


def test_settings_in_an_env_file_are_not_secrets():
    settings = {
        "DEBUG": "1",
        "LANG": "en_US.UTF-8",
        "ANTHROPIC_BASE_URL": "https://gateway.example.com:8443/v1/anthropic",
        "MODEL": "claude-3-5-sonnet-20241022",
        "BEDROCK_MODEL": "us.anthropic.claude-sonnet-4-20250514-v1:0",
        "GROUP_ID": "-1001234567890",
        "MAX_TOKENS": "4096",
        "USE_AUTH": "true",
        "TZ": "America/Los_Angeles",
        "PATH": "/usr/local/bin:/opt/node-v20.1.0/bin",
        "GOOGLE_APPLICATION_CREDENTIALS": "/home/dev/keys/service.json",
        "EMPTY_TOKEN": "",
    }
    assert secrets_among(settings) == []


def test_an_env_value_is_secret_by_its_name_or_by_its_look():
    secrets = {
        "DB_PASSWORD": "swordfish",
        "BOT_TOKEN_2": "123:abc",
        "SERVICE_KEY": "plain-words",
        "ANYTHING": made_up(24),
        "MAIL": made_up(16, string.ascii_lowercase),
        "ROUTER": "summer2024house",
        "OTHER": hexadecimal(32),
        "TENANT": "0f8fad5b-d9cb-469f-a165-70867728950e",
    }
    assert secrets_among(secrets) == list(secrets.values())


def test_the_secret_part_of_an_env_url_is_hidden_on_its_own():
    key = made_up(24)
    urls = {"DB": "postgres://app:sword%21fish@db/main", "RPC": f"https://example.com/v2/{key}"}
    assert Redactor(secrets_among(urls))(f"app sword!fish {key}") == f"app {MASK} {MASK}"
