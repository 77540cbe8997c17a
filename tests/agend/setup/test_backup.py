import gzip
import subprocess
import tarfile
import threading

import pytest

from agend.config import load, set_env, set_values
from agend.fleet.inbox import Inbox, Stage
from agend.fleet.work import Origin, Work
from agend.home import Home
from memory.db import Database
from tests.support.telegram import TOKEN

PASTED_KEY = "ghp_" + "Zx81Qm" * 6


@pytest.fixture
def live(configure, home):
    configure(web={"topic_id": 11})
    db = Database(home.database)
    yield db
    db.close()


def restore(archive, root):
    """As the manual says."""
    root.mkdir(0o700)
    subprocess.run(["tar", "-xzf", archive, "-C", root], check=True)
    return Home(root)


def test_a_restored_home_has_the_knowledge_and_no_secret(agend, home, live, tmp_path):
    kept = ["agents/web/context-summary.md", "cadence.json", "skills/a/SKILL.md", "wiki/頁.md"]
    left_out = ["web.token", "logs/agend.log", "workspaces/web/x", "uploads/x", "skills/a/.env"]
    for name in kept + left_out:
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_text(f"{name} {TOKEN}")
    (home.wiki / "link").symlink_to(home.env_file)
    set_env(home.env_file, "OTHER_API_KEY", "plain-words-only")
    hook = {"url": "https://example.invalid", "headers": {"Authorization": f"Bearer {PASTED_KEY}"}}
    set_values(home.config, {("defaults", "webhooks"): [hook]})
    Inbox(live, "web", str).add(Work(Origin.PERSON, f'use "{PASTED_KEY}"\nor plain-words-only'))
    live.execute("INSERT INTO telegram_updates VALUES (1, 'a', ?)", f'{{"text": "{PASTED_KEY}"}}')

    result = agend("backup", archive := tmp_path / "backup.tar.gz")

    assert "Masked a secret in the copy of fleet.yaml" in result.text
    assert "Masked a secret in the copy of state.db" in result.text
    assert archive.stat().st_mode & 0o777 == 0o600
    with tarfile.open(archive) as tar:
        assert sorted(tar.getnames()) == sorted([*kept, "wiki/link", "fleet.yaml", "state.db"])
    for secret in (TOKEN, PASTED_KEY, "plain-words-only"):
        assert secret.encode() not in gzip.decompress(archive.read_bytes())
    restored = restore(archive, tmp_path / "restored")
    assert (restored.root / "wiki/頁.md").read_text() == "wiki/頁.md [redacted]"
    assert load(restored.config, restored).channel == load(home.config, home).channel
    db = Database(restored.database)
    [waiting] = Inbox(db, "web", str).at(Stage.QUEUED)
    db.close()
    assert waiting.text == 'use "[redacted]"\nor [redacted]'
    assert PASTED_KEY in Inbox(live, "web", str).at(Stage.QUEUED)[0].text


def test_a_backup_taken_during_writes_has_whole_transactions(agend, home, live, tmp_path):
    began, done = threading.Event(), threading.Event()

    def write_pairs():
        db = Database(home.database)
        while not done.wait(0.001):
            with db.transaction():
                for agent in ("left", "right"):
                    Inbox(db, agent, str).add(Work(Origin.PERSON, "word " * 100))
            began.set()
        db.close()

    writer = threading.Thread(target=write_pairs)
    writer.start()
    try:
        assert began.wait(30)
        assert agend("backup", tmp_path / "backup.tar.gz").status == 0
    finally:
        done.set()
        writer.join()
    db = Database(restore(tmp_path / "backup.tar.gz", tmp_path / "restored").database)
    assert db.one("PRAGMA integrity_check")[0] == "ok"
    assert Inbox(db, "left", str).count() == Inbox(db, "right", str).count() > 0
    db.close()


def test_a_failed_backup_leaves_the_last_one(agend, configure, home, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    archive = folder / "last.tar.gz"
    assert "nothing to back up" in agend("backup", archive).text
    configure()
    archive.write_text("the last one")
    assert "--force" in agend("backup", archive).text
    home.database.write_text("not a database, though long enough to have a header" * 9)
    assert "agend doctor" in agend("backup", archive, "--force").text
    assert [path.read_text() for path in folder.iterdir()] == ["the last one"]


def test_a_weak_password_damages_no_file(agend, home, live, tmp_path):
    set_env(home.env_file, "POSTGRES_PASSWORD", "postgres")
    home.wiki.mkdir(exist_ok=True)
    (home.wiki / "db.md").write_bytes(b"\xff psql -U postgres postgresql://app:postgres@db")
    agend("backup", archive := tmp_path / "backup.tar.gz")
    restored = restore(archive, tmp_path / "restored").wiki / "db.md"
    assert restored.read_bytes() == b"\xff psql -U postgres postgresql://app:[redacted]@db"
