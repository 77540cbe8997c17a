import os
import uuid

import pytest

from adapters.transport import child
from adapters.transport.peer import METHOD_NOT_FOUND, Disconnected, Peer


class Shell(Peer):
    name = "sh"


@pytest.fixture
async def start(tmp_path):
    peer = Shell("AGEND_TEST_PEER", uuid.uuid4().hex)

    async def start(script):
        await peer.spawn(["sh", "-c", f"read request; {script}"], tmp_path, {"PATH": os.defpath})
        return peer

    yield start
    await peer.stop()
    assert not peer.family.members()


async def test_noise_is_skipped_and_an_unknown_request_is_refused(start):
    noise = """echo Welcome; echo '{broken'; echo '{"id": "x", "method": "odd"}'"""
    peer = await start(noise + """; read reply; printf '{"id": 1, "result": %s}' "$reply" """)
    refusal = await peer.request("echo")
    assert (refusal["id"], refusal["error"]["code"]) == ("x", METHOD_NOT_FOUND)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("sleep 300 & printf 'out of pears' >&2; exit 1", "^out of pears$"),
        ("printf %020000d 1 >&2; exit 3", "^sh ended with status 3$"),
        ("exec >&-; sleep 300", "^sh ended"),
        ("printf %0999999d 1; sleep 300", "more than 100 bytes"),
    ],
)
async def test_a_request_that_can_get_no_reply_fails_and_says_why(
    start, monkeypatch, script, words
):
    monkeypatch.setattr(child, "MAX_MESSAGE_BYTES", 100)
    peer = await start(script)
    for _ in range(2):
        with pytest.raises(Disconnected, match=words):
            await peer.request("echo")
