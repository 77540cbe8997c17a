"""Each reader is spared a different part: a person who approves, an agent, a file's recipient."""

import random
import string

import pytest

from adapters.redaction.redactor import MASK, Redactor, secrets_among

rng = random.Random(3)
KNOWN = "open;sesame now"
redact = Redactor([KNOWN])


def made_up(length):
    return "".join(rng.choices(string.ascii_letters + string.digits, k=length))


TOKEN, OPAQUE, KEY_LINE = "ghp_" + made_up(36), made_up(32), made_up(64)
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
PLACES = [
    'DB_PASSWORD="hunter2{}" true',
    "DB_PASSWORD='hunter2{}' true",
    "ssh host DB_PASSWORD='hunter2{}'",
    "DB_PASSWORD=hunter2{}",
    "deploy --password hunter2{}",
    '+password = "hunter2{}"',
    "curl https://me:hunter2{}@example.com",
    "curl -u me:hunter2{} example.com",
    f'curl -H "Cookie: sid={OPAQUE}{{}}"',
    'curl -H "Authorization: Digest a{}"',
    "curl -H Authorization: Bearer abc{}",
    'mysql -p"hunter2{}"',
    'echo "hunter2{}" | sudo -S true',
    "ENV DB_PASSWORD hunter2{}",
    "echo ${{DB_PASSWORD:-hunter2{}}}",
    f"echo {BEGIN}\n{KEY_LINE}{{}}\n{KEY_LINE}\n{END}",
    f"+{BEGIN}\n+{KEY_LINE}{{}}\n+{KEY_LINE}",
]
CODE = [
    "$(date | tee stamp.txt)",
    "$(reboot)",
    "`reboot`",
    ";reboot",
    "; rm -rf build",
    "|sh",
    "&&reboot",
    ">stamp.txt",
    "<(reboot)",
    "\nreboot\n",
    " rm -rf build",
    "#{system(cmd)}",
]


@pytest.mark.parametrize("place", PLACES)
def test_an_approval_shows_the_code_wherever_it_is_put(place):
    for code in CODE:
        shown = redact.in_approval(place.format(code))
        assert code in shown
        assert OPAQUE not in shown
        assert KEY_LINE not in shown
        assert redact.in_approval(shown) == shown


@pytest.mark.parametrize(
    "command",
    [
        "DB_PASSWORD= python3 wipe.py",
        "DB_PASSWORD=`reboot`",
        'PASSWORD="touch a"; $PASSWORD',
        'DB_PASSWORD=reboot && sh -c "${DB_PASSWORD}"',
        "cat <<< Private-Lines: 1\nreboot\n",
        f"true\nreboot\n{END}",
        """echo 'password="' ; reboot ; echo '"'""",
    ],
)
def test_an_approval_shows_a_program_that_stands_in_a_secrets_place(command):
    assert redact.in_approval(command).replace(MASK, END) == command


@pytest.mark.parametrize("command", ["echo PASSWORD='{} reboot' | sh", "eval PASSWORD='{} reboot'"])
def test_an_approval_shows_the_words_of_a_string_that_a_shell_reads_again(command):
    assert redact.in_approval(command.format("a1")) == command.format(MASK)


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("DB_PASSWORD={} make", "hunter2"),
        ("PGPASSWORD='{}' psql", "xK9$mP2&vL8;qR"),
        ("sshpass -p '{}' ssh host", "two words"),
        ('+password = "{}"', "correct horse battery staple"),
        ("psql postgres://app:{}@db/main", "s3cr@t"),
        ("echo $(login {})", TOKEN),
        ("login '{}'", KNOWN),
    ],
)
def test_an_approval_still_hides_a_secret(around, secret):
    assert redact.in_approval(around.format(secret)) == around.format(MASK)


def test_an_agent_gets_guesses_whole_and_no_certain_secret():
    code = 'RESET_PASSWORD = "auth/resetPassword"'
    text = f"{code} {KNOWN} {TOKEN} {BEGIN}\n{KEY_LINE}\n{END}"
    assert redact.certain(text) == f"{code} {MASK} {MASK} {MASK}"


def test_a_file_may_hold_samples_and_nothing_like_a_real_password():
    samples = 'login(password="wrong")\nRESET_PASSWORD = "auth/resetPassword"\napi_key="test-key"'
    assert redact.real(samples) == samples
    for value in ("Tr0ub4dor&3", "swordfish", f"test{OPAQUE}"):
        assert redact.real(f'password="{value}"') == f'password="{MASK}"'


@pytest.mark.parametrize("use", ["__call__", "in_approval", "certain", "known"])
def test_a_weak_value_is_hidden_only_where_it_is_a_password(use):
    variables = {
        "POSTGRES_PASSWORD": "postgres",
        "DATABASE_URL": "postgresql://app:postgres@db/main",
        "MAIL_PASSWORD": "orange",
    }
    hide = getattr(Redactor(secrets_among(variables)), use)
    innocent = "postgresql://db, postgres://db, psql -U postgres, image: postgres:16, oranges"
    assert hide(innocent) == innocent
    assert hide("postgresql://app:postgres@db/main") == f"postgresql://app:{MASK}@db/main"
    assert hide("try orange or mysql -porange") == f"try {MASK} or mysql -p{MASK}"
