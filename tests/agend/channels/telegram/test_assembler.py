import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agend.channels.telegram.inbound import assembler
from agend.messaging import uploads
from tests.support.telegram_channel import API, WEB

MB = 1024 * 1024


@pytest.fixture
def short_wait(monkeypatch):
    """For tests whose pieces are all with Telegram before the channel starts."""
    monkeypatch.setattr(assembler, "NEXT_PIECE_SECONDS", 0.02)


@pytest.fixture
def speech_service():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.requests.append((self.path, self.headers["Authorization"], body))
            self.send_response(200 if b"clear audio" in body else 500)
            self.end_headers()
            self.wfile.write(json.dumps({"text": " 跑一下測試 "}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


async def test_photos_documents_and_albums_arrive_with_captions(bridge, telegram, short_wait):
    telegram.say("a photo", WEB, photo=b"large")
    telegram.say("a file", WEB, document=("../../.ssh/my key; rm.txt", b"text"))
    telegram.say("an album", WEB, album=[b"one", b"two", ("報告.pdf", b"three")])
    telegram.say("", WEB, album=[b"another"])
    bridge.start()
    photo, document, album, another = await bridge.heard(4)
    assert (photo.text, photo.images[0].read_bytes()) == ("a photo", b"large")
    (file,) = document.files
    assert (file.parent, file.read_bytes()) == (bridge.home.uploads / "web", b"text")
    assert file.name.endswith("-my_key_rm.txt")
    assert album.text == "an album"
    assert [path.read_bytes() for path in album.images + album.files] == [b"one", b"two", b"three"]
    assert len(another.images) == 1


async def test_replies_quotes_and_hidden_links_carry_their_context(bridge, telegram):
    bridge.start()
    bridge.post("Steer it how? Be brief.", asks_for_text=True, key="steer:1")
    question = await telegram.aio.expect("Steer it how?")
    telegram.say("faster", WEB, reply_to=question)
    telegram.say("why?", WEB, reply_to=question, quote="Be brief")
    link = {"type": "text_link", "offset": 4, "length": 4, "url": "https://example.com/7"}
    telegram.say("fix this", WEB, extra={"entities": [link]})
    reply, quote, linked = await bridge.heard(3)
    assert (reply.quoted, reply.replies_to) == (question.text, "steer:1")
    assert quote.quoted == "Be brief"
    assert linked.text == "fix this\nhttps://example.com/7"


async def test_code_blocks_and_quotations_keep_their_marks(bridge, telegram):
    bridge.start()
    code = {"type": "pre", "offset": 7, "length": 2, "language": "sh"}
    quotation = {"type": "blockquote", "offset": 9, "length": 7}
    telegram.say("😀 why?lsone\ntwo", WEB, extra={"entities": [code, quotation]})
    (said,) = await bridge.heard(1)
    assert said.text == "😀 why?\n```sh\nls\n```\n\n> one\n> two\n"


async def test_a_split_paste_is_one_prompt_and_short_messages_stay_apart(
    bridge, telegram, short_wait
):
    pieces = ["/steer " + "a" * 4089, "b" * 3900, "/usr is where it ends"]
    for text in [*pieces, "one", "two", "c" * 3800]:
        telegram.say(text, WEB, extra={"date": 1000})
    telegram.say("a minute later", WEB, extra={"date": 1060})
    bridge.start()
    assert [one.text for one in await bridge.heard(5)] == [
        f"{pieces[0]}{pieces[1]}\n{pieces[2]}",
        "one",
        "two",
        "c" * 3800,
        "a minute later",
    ]


async def test_a_paste_waits_for_its_next_piece_but_a_command_does_not(
    bridge, telegram, monkeypatch
):
    monkeypatch.setattr(assembler, "NEXT_PIECE_SECONDS", 60)
    bridge.start()
    telegram.say("a" * 3900, WEB, extra={"date": 1000})
    telegram.say("/cancel", WEB, extra={"date": 1000})
    await bridge.heard()
    telegram.say("the end", WEB, extra={"date": 1001})
    assert [one.text for one in await bridge.heard(2)] == ["/cancel", "a" * 3900 + "\nthe end"]


async def test_a_download_holds_only_ordinary_messages_and_survives_a_restart(bridge, telegram):
    bridge.redactor.add(["hunter2-hunter2"])
    telegram.fail("slow", "download")
    bridge.start()
    photo = telegram.say("key: hunter2-hunter2", WEB, photo=b"pixels")
    telegram.say("behind it", WEB)
    telegram.say("／cancel", WEB)
    telegram.say("elsewhere", API)
    telegram.tap(photo, "stop")
    await telegram.aio.wait_until_polling()
    assert [one.text for one in bridge.fleet.received] == ["／cancel", "elsewhere"]
    assert len(bridge.fleet.taps) == 1

    await bridge.stop()
    telegram.heal()
    telegram.fail(502, "getFile")
    bridge.start()
    assert [one.text for one in await bridge.heard(4)][2:] == [photo.text, "behind it"]
    for file in bridge.home.root.glob("state.db*"):
        assert b"hunter2" not in file.read_bytes()


async def test_a_file_over_the_limit_gets_a_clear_message(bridge, telegram):
    bridge.start()
    telegram.say("", WEB, document=("dump.sql", b"x"), size=21 * MB)
    assert "20 MB" in (await telegram.aio.expect("dump.sql", WEB)).text
    telegram.fail(400, "getFile", description="Bad Request: file is too big")
    telegram.say("the caption", WEB, document=("unsized.bin", b"x"))
    assert "20 MB" in (await telegram.aio.expect("unsized.bin", WEB)).text
    assert [(one.text, one.files) for one in bridge.fleet.received] == [("the caption", ())]


async def test_voice_is_transcribed_when_set_up_and_explained_when_not(
    bridge, telegram, speech_service
):
    bridge.start()
    telegram.say("", WEB, voice=b"clear audio")
    await telegram.aio.expect("Voice notes are off", WEB)

    address = f"http://127.0.0.1:{speech_service.server_port}/v1"
    bridge.settings["stt"] = {"base_url": address, "model": "tiny", "api_key_env": "STT_KEY"}
    bridge.secrets["STT_KEY"] = "speech-key"
    bridge.channel.configure(bridge.write_config())
    telegram.say("", WEB, voice=b"noise")
    telegram.say("", WEB, voice=b"clear audio")
    await telegram.aio.expect("HTTP 500", WEB)
    assert [one.text for one in await bridge.heard()] == ["跑一下測試"]
    path, authorization, body = speech_service.requests[-1]
    assert (path, authorization) == ("/v1/audio/transcriptions", "Bearer speech-key")
    assert b"tiny" in body


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("..", "file"),
        ("C:\\Users\\me\\設計 稿.pdf", "設計_稿.pdf"),
        ("-rf $(id)\n\0.sh", "rf_id_.sh"),
        ("．．／.env", "env"),
        ("長" * 300 + ".txt", "長" * 40 + ".txt"),
    ],
)
def test_file_names_are_made_safe(name, safe):
    assert uploads.safe_name(name) == safe


def test_uploads_are_kept_for_a_time_and_within_a_size(tmp_path):
    now = 10 * uploads.RETENTION_SECONDS
    for number, age in enumerate([0, 1, 2, uploads.RETENTION_SECONDS + 1]):
        os.utime(uploads.save(tmp_path / "web", number, "f", b"1234"), (0, now - age))
    uploads.prune(tmp_path, now)
    assert len(list(tmp_path.glob("*/*"))) == 3
    uploads.prune(tmp_path, now, max_bytes=8)
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["0-f", "1-f"]
