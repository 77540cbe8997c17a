import pytest

from agend.channels.telegram.outbound import outbox
from tests.support.telegram import LoopbackTelegram
from tests.support.telegram_channel import API, WEB, Bridge


@pytest.fixture
def telegram():
    with LoopbackTelegram(topics={WEB: "web", API: "api"}) as server:
        yield server


@pytest.fixture
async def bridge(telegram, db, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "SLOW_WRITE_SECONDS", 60)  # so that no stop cuts a write off
    bridge = Bridge(telegram, db, tmp_path)
    yield bridge
    await bridge.stop()
