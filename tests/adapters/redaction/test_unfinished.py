"""Text that is still being written never shows what the finished text will hide."""

import base64
import json
import random
from urllib.parse import quote

import pytest

from adapters.redaction.redactor import MASK, Redactor
from tests.adapters.redaction import test_uses as uses
from tests.adapters.redaction.test_redactor import HOSTILE, IN_CONTEXT, INNOCENT, TOKENS, edge

LINE, BEGIN, END = uses.KEY_LINE, edge("BEGIN"), edge("END")
ESCAPED, ENCODED = 'p@ss "wörd"/1', "open~sesame?>Zk29fjs81Lq"
KNOWN = [uses.KNOWN, ESCAPED, ENCODED, "two\nlines of it", "芝麻 開門吧", "abcdefgh", "efghijkl"]
redact = Redactor([*KNOWN, "late", "orange", "postgres"])

AROUND_TOKENS = ("{}", "use {} now", "金鑰{}請收好", '"a\\n{}"', "\x1b[31m{}\x1b[0m", "x={}&y")
SEPARATORS = ("\n", "\r\n", "\\n", "\n    12→", "\n+", "\n-", '"\n  "')
ENCODINGS = (base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes)
TEXTS = {
    "tokens": [around.format(token) for around in AROUND_TOKENS for token in TOKENS.values()],
    "in context": [around.format(secret) for around, secret in IN_CONTEXT],
    "with spaces or Chinese": [
        around.format(secret)
        for around in (*(around for around, _ in IN_CONTEXT), "Authorization: Digest {}")
        # The last two begin as a placeholder does.
        for secret in ("a1通關b2語", "！？！b2語", f"* * {uses.OPAQUE[:16]} b")
    ],
    "commands": [place.format(code) for place in uses.PLACES for code in uses.CODE],
    "keys": [
        *(f"before {gap.join([BEGIN, LINE, LINE, 'Ab==', END])} after" for gap in SEPARATORS),
        f"{edge('BEGIN', 'OPENSSH ')}\n{LINE}\n{LINE}\n(cut)",
        f"$ tail key\n{LINE}\n{LINE}\n{edge('END', '')}\n",
        f"true\nreboot\n{END}",
        f"{BEGIN}\n{'and so on ' * 20}\n{LINE}\nand on\n{END}",
        f"Private-Lines: 2\r\n{LINE}\r\n{LINE}\r\nPrivate-MAC: 1",
    ],
    "known": [
        *(f"it is {value}, or 就是{value}了" for value in KNOWN),
        f"{quote(ESCAPED, safe='')} {json.dumps(ESCAPED)}",
        *(
            encode(f"{'x' * before}{ENCODED}\n".encode()).decode()
            for encode in ENCODINGS
            for before in (0, 1, 2, 45, 150)
        ),
        "<abcdefghijkl>",
        "the latest is late",
        "postgresql://app:postgres@db/main, try orange or mysql -porange",
        f"echo a{uses.KNOWN}b | sudo -S true",
        "PGPASSWORD='xK9$mP2&vL8;qR' psql",
        """echo 'password="' ; reboot ; echo '"'""",
    ],
}


def assert_safe(text, cuts):
    """A beginning of the finished text, as it is shown, has nothing of what that hides."""
    finished = redact(text)
    for cut in cuts:
        assert finished.startswith(redact.so_far(text[:cut])), (text[:cut], text[cut:])


@pytest.mark.parametrize("kind", TEXTS)
def test_no_part_of_a_secret_is_shown_wherever_the_text_is_cut(kind):
    for text in TEXTS[kind]:
        assert_safe(text, range(len(text) + 1))


def jumble(rng):
    """Secrets, look-alikes and punctuation, inside each other and side by side."""
    scraps = [*" \n\"'`\\=:|@{}<>,)-", "\r\n", "密", "a b", "x1", MASK, BEGIN, END, LINE, *KNOWN]

    def part(depth):
        if depth and rng.random() < 0.6:
            around, secret = rng.choice(IN_CONTEXT)
            inside = [rng.choice([secret[:40], part(depth - 1)]) for _ in range(rng.randint(1, 3))]
            return around.format("".join(inside))
        return rng.choice(rng.choice([scraps, scraps, INNOCENT, list(TOKENS.values())]))

    return "".join(part(2) + rng.choice(["", " ", "\n"]) for _ in range(rng.randint(1, 3)))


def test_no_part_of_a_secret_is_shown_in_a_jumble():
    rng = random.Random(11)
    for _ in range(300):
        text = jumble(rng)
        assert_safe(text, rng.choices(range(len(text) + 1), k=10))


def test_the_text_goes_on_after_a_secret():
    texts = [*TEXTS["in context"], *TEXTS["known"], *TOKENS.values(), TEXTS["keys"][0]]
    for text in texts:
        assert redact.so_far(f"{text}\nThat is all. ") == redact(f"{text}\nThat is all. ")


@pytest.mark.parametrize(
    "text",
    [
        "I've reset the password, and it's in the vault. The token is short-lived, so the key "
        'point is "don\'t cache it": see https://example.com/docs or `password:` in the file.',
        "## Summary\n\n- The cookie is set on login\n- `auth` runs first\n\n| a | b |\n|---|---|\n",
        'def login(user: str, password: str) -> None:\n    name = input("Password: ") or "no one"\n'
        "    return check(user, key=len)  # it's quick\n",
    ],
)
def test_english_and_code_are_held_back_by_no_more_than_a_word_or_two(text):
    for cut in range(len(text) + 1):
        shown = redact.so_far(text[:cut])
        assert text.startswith(shown)
        assert len(text[len(shown) : cut].split()) <= 2


def test_chinese_is_shown_at_once_but_for_a_word_of_ascii():
    text = "密碼是必填欄位。請用 mysql 連線，password 欄位與token都在「設定」裡：完成。"
    for cut in range(len(text) + 1):
        assert redact.so_far(text[:cut]) == text[:cut].rstrip("abcdefghijklmnopqrstuvwxyz")


@pytest.mark.parametrize("unit", [*HOSTILE, "cookie:a=", "PASSWORD=", "echo '", "-", " -p", BEGIN])
def test_hostile_text_does_not_stall_it(unit):
    text = unit * (20_000 // len(unit)) + "\"' " + TOKENS["jwt"]
    assert_safe(text, [len(text) - 5])
