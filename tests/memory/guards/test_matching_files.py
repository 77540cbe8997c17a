import pytest
from pydantic import ValidationError

from adapters.session import ToolCall
from memory.guards.guard import Guard
from memory.guards.matching import matching


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    directory = tmp_path / "[2026] shop"
    (directory / "db/migrations").mkdir(parents=True)
    return directory


def writes(glob, path, directory):
    return bool(matching([Guard(edit=glob)], ToolCall("Write", "", (directory / path,)), directory))


@pytest.mark.parametrize(
    ("glob", "covered", "others"),
    [
        ("migrations/**", ["migrations/a", "migrations/a/b"], ["a/migrations/b", "migrations2/a"]),
        ("migrations/**", ["a/../migrations/b"], ["migrations/../a", "../migrations/a"]),
        ("migrations", ["migrations/a", "db/migrations/a"], ["migrations.py"]),
        ("migrations/", ["migrations/a", "db/migrations/a"], ["migrations.py"]),
        ("**/migrations/*.py", ["migrations/a.py", "a/b/migrations/c.py"], ["migrations/a.sql"]),
        ("*.lock", ["uv.lock", "a/.b.lock"], ["uv.lock.txt", "../uv.lock"]),
        (".env", [".env", "api/.env"], [".env.example", "a.env"]),
        (".env.*", [".env.local"], [".env"]),
        ("./.env", [".env"], ["api/.env"]),
        ("src/*.py", ["src/a.py"], ["src/a/b.py"]),
        ("app/[id]/*", ["app/[id]/page.tsx"], ["app/id/page.tsx"]),
        ("v[12].sql", ["v1.sql"], ["v3.sql"]),
        ("../shared/**", ["../shared/a"], ["shared/a"]),
        ("~/.ssh/**", ["../.ssh/config"], [".ssh/config"]),
        ("~/[2026] shop/a", ["a"], ["b"]),
        ("/etc/**", ["/etc/hosts"], ["etc/hosts"]),
        ("**", ["a", "a/b"], ["../a"]),
    ],
)
def test_a_glob_reads_as_in_gitignore(glob, covered, others, shop):
    assert [path for path in covered + others if writes(glob, path, shop)] == covered


def test_a_link_is_no_way_around(shop):
    (shop / "short").symlink_to("db/migrations")
    (shop / "settings").symlink_to(".env")
    (shop / "uv.lock").symlink_to("../elsewhere")
    (shop.parent / "link").symlink_to(shop)
    assert writes("db/migrations/**", "short/a", shop)
    assert writes("short/**", "db/migrations/a", shop)
    assert writes("db/a", "short/../a", shop)
    assert not writes("./a", "short/../a", shop)
    assert writes(".env", "settings", shop)
    assert writes("*.lock", "uv.lock", shop)
    assert writes("*.lock", shop / "a.lock", shop.parent / "link")
    assert not matching([Guard(edit=".env")], ToolCall("Bash", "rm settings"), shop)


WRITING = [
    "echo a > db/migrations/1.sql",
    "make 2>> db/migrations/log",
    "cd db && cat >migrations/1.sql <<EOF\na\nEOF",
    "(cd /tmp; ls); touch db/migrations/a",
    'F=db/migrations/a; sed -i.bak s/a/b/ "$F"',
    "bash -lc 'ls | sudo tee -a $PWD/db/migrations/a'",
    "rm db/migrations/*.sql",
    "rm -rf db",
    "git -C db rm migrations/a",
    "mv db/migrations/a b",
    "mv a db/migrations",
    "cp -t db/migrations a",
    "cp -r /tmp/migrations db/",
    "ssh host ls > db/migrations/a",
    "apply_patch <<'P'\n*** Begin Patch\n*** Add File: db/migrations/a\n+a\n*** End Patch\nP",
    "apply_patch '*** Update File: a\n*** Move to: db/migrations/a'",
    "rm " + " ".join(map(str, range(1_000))) + " db/migrations/a",
    "P=$(cat <<'P'\n*** Delete File: db/migrations/a\nP\n); apply_patch \"$P\"",
    "ls\n" * 50_000 + "touch db/migrations/a",
]
READING = [
    "cat db/migrations/a > b",
    "cp db/migrations/a b",
    "cp a db",
    "sed s/a/b/ db/migrations/a",
    "sed -i s,db/migrations/a,b, c",
    "echo 'a > db/migrations/a'",
    "cd db/migrations && ls 2>&1 >&2 >/dev/null 2>&-",
    "cd db/migrations && cd - && touch a",
    "(cd db/migrations); touch a",
    "cd /tmp && touch db/migrations/a",
    'cd "$(mktemp -d)" && touch db/migrations/a',
    "[[ a > db/migrations/a ]]",
    "git rm --cached db/migrations/a",
    "docker exec web rm db/migrations/a",
    "cat >notes <<EOF\n*** Add File: db/migrations/a\nEOF",
]


def test_a_commands_plain_writes_are_edits(shop):
    guards = [Guard(edit="db/migrations/**")]
    stopped = [line for line in WRITING + READING if matching(guards, ToolCall("Bash", line), shop)]
    assert stopped == WRITING


def test_each_guard_looks_at_its_own_part_of_a_call(shop):
    tool, edit, command = Guard(tool="mcp__prod__*"), Guard(edit="*"), Guard(command="ls")
    guards = [tool, edit, command, Guard(finish=True, unless="tests_passed")]
    assert matching(guards, ToolCall("mcp__prod__query"), shop) == [tool]
    assert matching(guards, ToolCall("mcp__production__query"), shop) == []
    assert matching(guards, ToolCall("Bash", "ls > a"), shop) == [edit, command]


@pytest.mark.parametrize(
    "fields",
    [
        {"edit": r".*\.lock$"},
        {"edit": "!migrations/a"},
        {"edit": "*.{js,ts}"},
        {"edit": "$HOME/.ssh"},
        {"tool": "Edit|Write"},
        {"tool": "mcp__prod__.*"},
    ],
)
def test_a_glob_that_could_never_match_is_refused(fields):
    with pytest.raises(ValidationError, match="a guard's glob"):
        Guard(**fields)
