"""Whatever happens to a directory between two snapshots can be taken back, and done again."""

import asyncio
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agend.snapshots import restore, scan
from agend.snapshots.scan import TooLarge
from agend.snapshots.store import SnapshotStore
from tests.support.clis import AWKWARD_NAME, clean_environment
from tests.support.trees import shell, tree_of


class Project:
    def __init__(self, root, name="work"):
        self.root, self.directory, self.env = root, root / name, clean_environment(root / "home")
        self.directory.mkdir(parents=True, exist_ok=True)
        self.store = SnapshotStore(root / "store", self.directory, self.env)

    def run(self, script):
        return shell(self.directory, self.env, script)

    def tree(self):
        return tree_of(self.directory)

    async def turn(self, script):
        before = await self.store.take()
        self.run(script)
        return await self.store.compare(before, await self.store.take())

    async def apply(self, difference):
        expected = restore.preview(self.directory, difference)
        async with self.store.contents(one.new for one in difference.files if one.new) as contents:
            done = restore.apply(self.directory, difference, contents)
        assert done == expected
        return done

    async def saved(self):
        tree = self.store.load(await self.store.take()).tree
        return await self.store.git.listing("ls-tree", "-r", "-z", "--name-only", tree)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path.resolve())


NAMES = st.sampled_from(["a", "b", "商店", ":(x) *", "line\nbreak", "-n", os.fsdecode(b"\xff")])
PATHS = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
MODES = st.sampled_from([0o644, 0o755, 0o600, 0o700, 0o640])
CONTENTS = st.sampled_from([b"", b"one\n", b"two\n", b"a\r\nb\n", b"\0\xff", b"$Id$"])
STEPS = st.lists(
    st.one_of(
        st.tuples(st.just("write"), PATHS, CONTENTS, MODES),
        st.tuples(st.just("link"), PATHS, st.sampled_from(["a", "../b", "nowhere"])),
        st.tuples(st.just("move"), PATHS, PATHS),
        st.tuples(st.just("chmod"), PATHS, MODES),
        st.tuples(st.sampled_from(["remove", "mkdir"]), PATHS),
    ),
    max_size=8,
)


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def clear_the_way(directory, name):
    for parent in reversed(Path(name).parents[:-1]):
        if (folder := directory / parent).is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    return directory / name


def perform(directory, steps):
    for verb, name, *rest in steps:
        path = clear_the_way(directory, name)
        match verb, rest:
            case "write", [content, mode]:
                remove(path)
                path.write_bytes(content)
                path.chmod(mode)
            case "link", [target]:
                remove(path)
                path.symlink_to(target)
            case "move", [other]:
                with suppress(OSError):
                    path.rename(clear_the_way(directory, other))
            case "chmod", [mode] if not path.is_symlink() and path.is_file():
                path.chmod(mode)
            case "remove", []:
                remove(path)
            case "mkdir", []:
                remove(path)
                path.mkdir()


@settings(max_examples=50)
@given(turns=st.lists(STEPS, min_size=2, max_size=4), is_repository=st.booleans())
def test_any_changes_undone_give_back_the_same_tree(turns, is_repository):
    async def check(project):
        project.run("git init -q" if is_repository else "true")
        (project.directory / ".gitattributes").write_text("* text=auto eol=crlf ident\n")
        trees, ids = [], []
        for steps in turns:
            perform(project.directory, steps)
            trees.append(project.tree())
            ids.append(await project.store.take())
        differences = [await project.store.compare(*pair) for pair in pairwise(ids)]
        for difference, tree in reversed(list(zip(differences, trees[:-1], strict=True))):
            await project.apply(difference.inverse())
            assert project.tree() == tree
        for difference, tree in zip(differences, trees[1:], strict=True):
            await project.apply(difference)
            assert project.tree() == tree

    with tempfile.TemporaryDirectory() as root:
        asyncio.run(check(Project(Path(root).resolve())))


async def test_the_persons_repository_is_only_read(tmp_path):
    project = Project(tmp_path, AWKWARD_NAME)
    project.run("git init -q; echo 1 > a; git add .; git commit -qm a; echo 2 > a; echo 3 > b")
    own, before = tree_of(project.directory / ".git"), project.tree()
    await project.apply((await project.turn("rm a b; echo 4 > c")).inverse())
    await project.store.follow_ignore_rules()
    await project.store.tidy(set)
    assert (project.tree(), tree_of(project.directory / ".git")) == (before, own)


@pytest.mark.parametrize("script", ["echo x > lib/f; echo x > nested/f; > bare/g", "rm -rf */"])
async def test_the_files_of_submodules_and_nested_repositories_come_back(project, script):
    project.run(
        """git init -q ../lib; echo lib > ../lib/f; git -C ../lib add .; git -C ../lib commit -qm a
        git init -q; git -c protocol.file.allow=always submodule -q add ../lib lib
        git commit -qm a; echo unsaved > lib/notes; git clone -q ../lib nested
        git init -q bare; echo never committed > bare/f"""
    )
    before = project.tree()
    await project.store.take()
    left_out = project.store.load(await project.store.take()).left_out
    await project.apply((await project.turn(script)).inverse())
    assert project.tree() == before
    assert left_out == [".git", "bare/.git", "lib/.git", "nested/.git"]


async def test_a_deleted_directory_comes_back(project):
    project.run("mkdir src; echo 1 > src/a")
    before = project.tree()
    await project.apply((await project.turn('rm -rf "$PWD"')).inverse())
    assert project.tree() == before


async def test_every_kind_of_ignore_rule_counts(tmp_path):
    project = Project(tmp_path, "repository/web")
    project.run(
        """git init -q ..; echo node_modules/ > ../.gitignore; echo '*.log' > .gitignore
        echo /web/mine >> ../.git/info/exclude
        mkdir -p ~/.config/git node_modules; echo '*.swp' > ~/.config/git/ignore
        touch node_modules/x a.log forced.log mine a.swp app; git add -f forced.log"""
    )
    assert await project.saved() == [".gitignore", "app", "forced.log"]
    project.run("git add -f a.log; echo app >> .gitignore")
    await project.store.take()
    await project.store.follow_ignore_rules()
    assert await project.saved() == [".gitignore", "a.log", "forced.log"]


async def test_a_repository_that_ignores_the_whole_directory_has_no_say(tmp_path):
    project = Project(tmp_path, "dotfiles/web")
    project.run("git init -q ..; echo '*' > ../.gitignore; echo b > .gitignore; touch a b")
    assert await project.saved() == [".gitignore", "a"]


async def test_no_program_that_the_repository_names_is_run(project):
    project.run(
        f"""git init -q; printf '#!/bin/sh\ntouch {project.root}/ran\ncat' > ../x; chmod +x ../x
        for key in core.fsmonitor filter.x.clean filter.x.smudge; do
            git config $key {project.root}/x; git config --global $key {project.root}/x
        done
        echo '* filter=x' > .gitattributes; echo a > .gitignore; touch a; echo 1 > b"""
    )
    await project.apply((await project.turn("echo 2 > b")).inverse())
    await project.store.follow_ignore_rules()
    assert not (project.root / "ran").exists()
    subprocess.run(["git", "add", "b"], cwd=project.directory, env=project.env, input=b"")
    assert (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("turn", "since", "left_alone"),
    [
        ("echo turn > d/f", "echo mine > d/f", "d/f"),
        ("echo turn > d/f", "rm d/f", "d/f"),
        ("echo turn > d/f", "chmod 600 d/f", "d/f"),
        ("echo turn > new", "echo mine >> new", "new"),
        ("rm d/f", "echo mine > d/f", "d/f"),
        ("rm d/f", "mkdir d/f; echo mine > d/f/x", "d/f"),
        ("rm d/f", "mkfifo d/f", "d/f"),
        ("rm -r d", "echo mine > d", "d/f"),
        ("rm -r d", "mkdir ../elsewhere; ln -s ../elsewhere d", "d/f"),
        ("echo turn > d/f", "mv d ../elsewhere; ln -s ../elsewhere d", "d/f"),
    ],
)
async def test_what_was_changed_since_is_left_alone(project, turn, since, left_alone):
    project.run("mkdir d; echo old > d/f; echo old > other")
    difference = await project.turn(f"{turn}; echo turn > other")
    project.run(since)
    expected = tree_of(project.root, ("store",)) | {"work/other": ("0o644", b"old\n")}
    assert (await project.apply(difference.inverse())).left_alone == [left_alone]
    assert tree_of(project.root, ("store",)) == expected


async def test_a_restore_that_is_cut_off_at_any_file_is_finished_by_the_next(project, monkeypatch):
    project.run("mkdir d; echo 1 > a; echo 2 > d/b; echo 3 > c; ln -s a l")
    before, write = project.tree(), restore._write_partial
    difference = await project.turn("rm -r d l c; echo x > d; echo y > a; mkdir c; > c/e")
    for survived in range(4):
        written = []

        def die_in_time(folder, version, source):
            write(folder, version, source)
            if len(written) == survived:  # noqa: B023
                monkeypatch.setattr(os, "unlink", lambda *_, **__: None)  # a kill cleans nothing up
                raise SystemExit
            written.append(version)  # noqa: B023

        async with project.store.contents(one.old for one in difference.files if one.old) as files:
            monkeypatch.setattr(restore, "_write_partial", die_in_time)
            with pytest.raises(SystemExit):
                restore.apply(project.directory, difference.inverse(), files)
            monkeypatch.undo()
        assert not (await project.apply(difference.inverse())).left_alone
        assert project.tree() == before
        await project.apply(difference)


async def test_limits_leave_out_a_large_file_and_refuse_a_large_directory(project, monkeypatch):
    monkeypatch.setattr(scan, "MAX_SAVED_BYTES", 10)
    monkeypatch.setattr(scan, "MAX_NEW_FILES", 5)
    project.run("echo 1 > small; seq 99 > large; mkfifo pipe; touch .bashrc; chmod 444 .bashrc")
    assert await project.saved() == ["small"]
    first = await project.store.take()
    assert "large" in project.store.load(first).left_out
    project.run("rm small; mkdir many; cd many; touch $(seq 6)")
    with pytest.raises(TooLarge):
        await project.store.take()
    difference = await project.store.compare(first, await project.store.take(new_files=False))
    assert [change.path for change in difference.files] == ["small"]


async def test_tidying_frees_the_space_of_all_but_the_kept_snapshots(project):
    ids = []
    for _ in range(3):
        project.run("head -c 1000000 /dev/urandom > data")
        ids.append(await project.store.take())
    assert await project.store.size() > 3_000_000
    await project.store.tidy(lambda: {ids[0], ids[2]})
    assert 2_000_000 < await project.store.size() < 2_200_000
    assert (await project.apply(await project.store.compare(ids[2], ids[0]))).changed


@pytest.mark.parametrize("damage", ["touch index.lock", "rm index", "rm -r ./*", "> latest"])
async def test_a_store_that_a_crash_or_a_person_damaged_goes_on(project, damage):
    project.run("echo 1 > a")
    await project.store.take()
    shell(project.store.folder, project.env, damage)
    project.run("echo 2 > b")
    assert await project.saved() == ["a", "b"]
