import os
import random
import time

import pytest

from agend.features.sharing import copies
from agend.features.sharing.policy import MAX_FILE_BYTES
from tests.support.memory_fleet import SECRET


@pytest.fixture(autouse=True)
def agents(fleet):
    fleet.configure({"web": {}, "above": {"working_directory": str(fleet.root)}})


@pytest.fixture
def own(fleet):
    return fleet.root / "work" / "web"


async def test_what_is_sent_is_the_copy_that_was_checked(fleet, own):
    contents = {"報告 1.txt": b"All well", ".env.example": b"PORT=", "chart.png": b""}
    contents["chart.png"] = random.Random(1).randbytes(200_000)
    for name, data in contents.items():
        (own / name).write_bytes(data)
    assert (await fleet.call("web", "reply", text="Here", files=list(contents))).ok
    (own / "報告 1.txt").write_text(SECRET)
    [message] = fleet.posted
    assert {path.name: path.read_bytes() for path in message.files} == contents


async def test_a_file_that_may_not_leave_stops_the_whole_reply(fleet, own):
    env_file = fleet.home.env_file
    for name in ("fine.txt", ".env", "prod.ENV", "id_ed25519", "tls.pem", "../note.txt"):
        (own / name).write_text("plain words")
    (own / ".git").mkdir()
    (own / ".git/config").write_text("[core]")
    (own / "out").symlink_to(own.parent / "note.txt")
    (own / "alias.txt").symlink_to(own / ".env")
    (own / "loop").symlink_to(own / "loop")
    (own / "hard.txt").hardlink_to(env_file)
    (own / "log.txt").write_text(f"logged in with {SECRET}")
    (own / "wide.txt").write_text(f"logged in with {SECRET}", encoding="utf-16")
    (own / "data.bin").write_bytes(b"\0\1" + SECRET.encode() + b"\0\0")
    (own / "empty").touch()
    (own / "huge").touch()
    os.truncate(own / "huge", MAX_FILE_BYTES + 1)
    os.mkfifo(own / "pipe")
    refused = {
        "outside your directory": ["../note.txt", "out", str(env_file)],
        "a secrets file": [".env", "prod.ENV", "id_ed25519", "tls.pem", "alias.txt", "hard.txt"],
        "never sent": [".git/config"],
        "hold a secret": ["log.txt", "wide.txt", "data.bin"],
        "not an ordinary file": [".", "pipe"],
        "cannot be read": ["missing", "loop", "a\0b"],
        "is empty": ["empty"],
        "over the limit": ["huge"],
    }
    for reason, names in refused.items():
        for name in names:
            assert reason in await fleet.refusal("web", "reply", files=["fine.txt", name]), name
    assert "never sent" in await fleet.refusal("above", "reply", files="agend/fleet.yaml")
    assert fleet.posted == []


async def test_old_copies_are_removed_but_not_before_their_delivery(fleet, own):
    async def send():
        assert (await fleet.call("web", "reply", files="a.txt")).ok

    (own / "a.txt").write_text("a")
    await send()
    [old] = fleet.home.run.glob("sent/*/a.txt")
    os.utime(old, (0, time.time() - copies.KEPT_SECONDS - 1))
    await send()
    assert old.exists()

    await fleet.start()
    await fleet.until(lambda: len(fleet.channel.messages) == 2)
    assert fleet.channel.staged == [b"a"]
    await send()
    assert [message.files[0].exists() for message in fleet.posted] == [False, True, True]


async def test_it_sends_a_test_file_and_tells_of_a_mask_in_its_text(fleet, own):
    pasted, test = "POSTGRES_PASSWORD=Zk29fjs81Lq", own / "test_login.py"
    test.write_text('assert not login(password="wrong")\n')
    reply = await fleet.call("web", "reply", text=pasted, files=test.name)
    assert "[redacted]" in reply.text
    assert fleet.posted[-1].files[0].read_text() == test.read_text()
    test.write_text(pasted)
    assert "hold a secret" in await fleet.refusal("web", "reply", files=test.name)
