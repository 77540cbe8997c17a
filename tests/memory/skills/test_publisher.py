import itertools
import os
import signal
import sys

import pytest

from adapters.redaction.redactor import Redactor
from memory.skills import history, swap
from memory.skills.bundle import BundleFile, FileKind, write_bundle
from memory.skills.catalogue import USER, SkillLocation
from memory.skills.diff import diff
from memory.skills.errors import SkillError, StaleSkill
from memory.skills.history import RevisionCause, SkillHistory
from memory.skills.publisher import Publisher
from tests.support.knowledge import SECRET
from tests.support.skills import bundle

OLD = bundle("Old.") | {"gone.txt": BundleFile(b"x\n")}
NEW = bundle("New.") | {"bin/go": BundleFile(b"#!/bin/sh\n", FileKind.EXECUTABLE)}


class Shop:
    def __init__(self, db, store):
        store.mkdir(exist_ok=True)
        self.history = SkillHistory(db, store, Redactor([SECRET]))
        self.publisher = Publisher(db, self.history)
        self.location = SkillLocation(USER, "deploy", store / "deploy")

    def by_hand(self, files):
        swap.remove(self.location.folder)
        write_bundle(files, self.location.folder.parent, "deploy")

    def plan(self, wanted):
        present = self.location.read()
        return self.publisher.plan(self.location, present, wanted, RevisionCause.PUBLISHED, memo="")

    def publish(self, wanted):
        change = self.plan(wanted)
        self.publisher.apply(change)
        self.publisher.settle(change)

    def versions(self, present=None):
        revisions = self.history.of(self.location)
        return {r.number: self.history.files(r, present or {}) for r in revisions}


@pytest.fixture
def shop(db, tmp_path):
    return Shop(db, tmp_path / "store")


def test_every_version_is_kept_with_hand_edits_and_follows_a_moved_home(shop, db, tmp_path):
    shop.publish(OLD)
    shop.by_hand(bundle("Mine."))
    shop.publish(NEW)
    assert shop.location.read() == NEW
    shop.publish({})
    assert list((tmp_path / "store").iterdir()) == []
    kept = {0: {}, 1: OLD, 2: bundle("Mine."), 3: NEW, 4: {}}
    assert shop.versions() == Shop(db, tmp_path / "moved").versions() == kept


def killed_at_step(step, work):
    """Runs `work` in a child that gets SIGKILL just before its nth file operation."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def watch(event, _):
            is_step = event.startswith(("open", "os.", "ctypes.")) and event != "os.kill"
            if is_step and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_kill_at_any_step_leaves_a_whole_version_and_the_next_start_finishes(
    shop, monkeypatch, can_exchange
):
    folder, seen = shop.location.folder, []
    (one := folder.with_name("a")).mkdir()
    (other := folder.with_name("b")).mkdir()
    can_exchange = can_exchange and swap._exchange(one, other)
    one.rmdir(), other.rmdir()
    if not can_exchange:
        monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    shop.by_hand(OLD)
    shop.plan(NEW)
    [change] = shop.publisher.pending()
    for step in itertools.count():
        shop.by_hand(OLD | {".git/HEAD": BundleFile(b"main")})
        if not killed_at_step(step, lambda: swap.replace_folder(folder, NEW)):
            break
        seen.append(shop.location.read())
        shop.publisher.apply(change)
        assert shop.location.read() == NEW
        assert (folder / ".git/HEAD").read_text() == "main"
        assert list(folder.parent.iterdir()) == [folder]
    stages = [stage for stage, _ in itertools.groupby(seen)]
    assert stages == ([OLD, NEW] if can_exchange else [OLD, {}, NEW])


def test_an_edit_after_the_plan_is_not_overwritten(shop):
    shop.publish(OLD)
    change = shop.plan(NEW)
    shop.by_hand(bundle("Mine."))
    with pytest.raises(StaleSkill):
        shop.publisher.apply(change)
    shop.publisher.abandon(change)
    assert shop.location.read() == bundle("Mine.")
    assert shop.publisher.pending() == [] and shop.versions() == {0: {}, 1: OLD}


def test_a_folder_that_became_a_link_is_not_written_through(shop, tmp_path):
    shop.by_hand(OLD)
    change = shop.plan(NEW)
    elsewhere = (tmp_path / "store").rename(tmp_path / "elsewhere")
    (tmp_path / "store").symlink_to(elsewhere)
    with pytest.raises(SkillError, match="link_outside"):
        shop.publisher.apply(change)
    assert "Old." in (elsewhere / "deploy/SKILL.md").read_text()


def test_the_person_s_secrets_stay_in_their_private_files_and_out_of_the_history(shop, db):
    own = {"login.txt": BundleFile(f"Use {SECRET}".encode())}
    shop.by_hand(OLD | own | {".env": BundleFile(SECRET.encode())})
    login = shop.location.folder / "login.txt"
    login.chmod(0o600)
    shop.publish(NEW | own)
    assert shop.location.read() == NEW | own
    assert login.stat().st_mode & 0o777 == 0o600
    assert (shop.location.folder / ".env").read_text() == SECRET
    assert not any(SECRET.encode() in row[1] for row in db.all("SELECT * FROM skill_contents"))
    assert shop.versions(present=own)[1] == OLD | own


def test_a_repaired_file_is_published_with_the_secret_that_it_held(shop):
    shop.by_hand(bundle(f"Use {SECRET}"))
    change = shop.plan(repaired := bundle(f"Tag. Use {SECRET}"))
    with pytest.raises(SkillError, match="draft_changed"):
        shop.publisher.apply(change, bundle(f"Unchecked. Use {SECRET}"))
    shop.publisher.apply(change, repaired)
    assert shop.location.read() == repaired


def test_history_is_bounded(shop, db):
    for number in range(history.MAX_VERSIONS_OF_SKILL + 5):
        shop.publish(bundle(f"Step {number}"))
    assert list(shop.versions()) == list(range(25, 5, -1))
    assert len(db.all("SELECT * FROM skill_contents")) == history.MAX_VERSIONS_OF_SKILL


def test_a_diff_names_every_kind_of_change():
    assert diff(OLD, NEW | {"logo.png": BundleFile(b"\x89PNG")}).split("\n\n") == [
        "SKILL.md\n@@ -4,2 +4,2 @@\n ---\n-Old.\n+New.",
        "bin/go (new, executable)\n@@ -0,0 +1 @@\n+#!/bin/sh",
        "gone.txt (removed)\n@@ -1 +0,0 @@\n-x",
        "logo.png (new)\n0 → 4 bytes",
    ]
