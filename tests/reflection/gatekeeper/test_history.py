from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflection.gatekeeper.history import (
    MAX_MESSAGE_CHARS,
    HistoryError,
    HistoryTurn,
    read_history,
    write_history,
)

CLEAN = "USER: 我們決定用 Redis。\nASSISTANT: Próxima ação: testar.\nSecond line\n"
TURNS = [
    HistoryTurn("USER", "我們決定用 Redis。"),
    HistoryTurn("ASSISTANT", "Próxima ação: testar.\nSecond line"),
]


def read(data):
    return list(read_history(BytesIO(data if isinstance(data, bytes) else data.encode())))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("ASSISTANT", "\n\n\ufeffassistant").replace("USER", "User"),
        CLEAN.replace("USER: ", "USER：").replace("ASSISTANT:", "  ASSISTANT :"),
        CLEAN.replace("USER:", "[2026-01-02 10:00] USER:").replace("ASSISTANT:", "**Assistant:**"),
        CLEAN.replace(" ", "\xa0").replace("USER:", "\x1b[1;32mUSER:\x1b[0m") + "\0",
        "Chat export\n\n" + CLEAN,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert read(data) == TURNS


def test_labels_and_pasted_configuration_stay_in_their_message():
    text = "See\nTODO: tidy\nNote: soon\nhttps://a.test\n  user: pg\n```\nuser: root\n```"
    assert read(f"USER: {text}\nASSISTANT: ok") == [
        HistoryTurn("USER", text),
        HistoryTurn("ASSISTANT", "ok"),
    ]


def test_an_unclosed_fence_does_not_swallow_the_rest():
    assert len(read("USER: ```\ncode\nASSISTANT: ok\nUSER: next")) == 3


def test_names_serve_as_roles():
    assert [turn.role for turn in read("Ana: oi\nBruno: olá\nAna: tchau")] == [
        "ANA",
        "BRUNO",
        "ANA",
    ]


def test_characters_that_straddle_a_chunk_are_whole():
    assert read("USER: " + "決" * 100_000) == [HistoryTurn("USER", "決" * 100_000)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"USER: ok\nUSER: a\xe7\xe3o", "line 2 is not UTF-8"),
        (b"just some prose", "ROLE: text"),
        (b"USER: " + b"x" * (MAX_MESSAGE_CHARS + 1), "Shorten it"),
    ],
    ids=["legacy encoding", "no roles", "too long"],
)
def test_an_unreadable_history_names_the_cause(data, cause):
    with pytest.raises(HistoryError, match=cause):
        read(data)


@given(
    st.lists(st.lists(st.sampled_from(["USER: x", "user：y", "```", "a", "BOB: z"]), min_size=1))
)
def test_no_message_can_pose_as_another_speaker(messages):
    turns = [
        HistoryTurn(("USER", "ASSISTANT")[i % 2], "\n".join(m)) for i, m in enumerate(messages)
    ]
    assert [turn.role for turn in read(write_history(turns))] == [turn.role for turn in turns]
