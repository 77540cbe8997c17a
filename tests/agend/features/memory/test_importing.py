import pytest
from click.testing import CliRunner

from agend.cli import memory as command_line
from agend.errors import UserError
from memory.rules.policy import MAX_PENDING_PER_SCOPE
from tests.support.knowledge import texts
from tests.support.memory_fleet import SECRET


@pytest.fixture
def take(fleet, monkeypatch):
    """Writes a file below the test's root, and runs `agend memory import` on it."""
    monkeypatch.setattr(command_line, "ask", fleet.request)
    monkeypatch.setenv("HOME", str(fleet.root / "home"))

    def run(content, *options, name="work/web/CLAUDE.md"):
        path = fleet.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        arguments = ["import", str(path), *options]
        return CliRunner().invoke(command_line.memory, arguments, catch_exceptions=False).output

    return run


def test_bullets_wait_and_those_that_cannot_be_rules_are_named(fleet, take):
    said = take(f"- Use pnpm\n- Log in with {SECRET}\n- {SECRET} {'long ' * 90}\n- use PNPM.")
    rules = fleet.app.knowledge.rules
    assert (texts(rules.pending()), rules.active()) == (["Use pnpm"], [])
    assert "1 rule waits" in said and "/memory pending" in said and SECRET not in said
    assert "line 2: it seems to hold a secret" in said and "line 3: 478 characters" in said


def test_importing_again_brings_back_nothing_that_was_decided(fleet, take):
    file, rules = "- Keep\n- Reject\n- Edit\n- Move\n- Forget\n- Wait\n", fleet.app.knowledge.rules
    take(file)
    fleet.say("web", "/memory undo")
    assert "6 rules wait" in take(file)
    keep, reject, edit, move, forget, _ = (rule.id for rule in rules.pending())
    for command in (
        *(f"approve {keep} {forget}", f"reject {reject}", f"edit {edit} Edited"),
        *(f"move {move} agent", f"forget {forget}"),
    ):
        fleet.say("web", f"/memory {command}")
    before, said = rules.store.select(), take(file)
    assert "Nothing new" in said and "Already here: 4" in said and "before: 2" in said
    assert rules.store.select() == before
    assert "6 rules wait" in take(file, "--agent", "api")


def test_more_bullets_than_may_wait_come_with_a_later_import(fleet, take):
    file = "".join(f"- Follow convention number {n}\n" for n in range(MAX_PENDING_PER_SCOPE + 3))
    said = take(file)
    assert "again for 3 more" in said and "room for 4,000" in said
    fleet.press(fleet.say("web", "/memory pending"), "Reject all 6")
    assert "3 rules wait" in take(file)


@pytest.mark.parametrize(
    ("name", "options", "scope"),
    [
        ("work/web/CLAUDE.md", [], "project: shop"),
        ("work/web/.claude/CLAUDE.md", ["--scope", "project"], "project: shop"),
        ("work/api/AGENTS.md", [], "project: {root}/work/api"),
        ("home/.claude/CLAUDE.md", [], "user"),
        ("home/.codex/AGENTS.md", [], "user"),
        ("work/web/CLAUDE.md", ["--scope", "user"], "user"),
        ("work/web/CLAUDE.md", ["--agent", "api"], "agent: api"),
        ("home/.claude/CLAUDE.md", ["--project", "blog"], "project: blog"),
    ],
)
def test_the_scope_follows_the_files_folder_unless_it_is_given(fleet, take, name, options, scope):
    fleet.configure({"web": {"memory_project": "shop"}, "api": {}})
    take("- Use pnpm", *options, name=name)
    [rule] = fleet.app.knowledge.rules.pending()
    assert str(rule.scope_key) == scope.format(root=fleet.root.resolve())


def test_a_folder_that_two_projects_share_needs_a_choice(fleet, take):
    folder = str(fleet.directory("web"))
    fleet.configure({name: {"working_directory": folder, "memory_project": name} for name in "ab"})
    with pytest.raises(UserError, match=r"a, b\. Choose one with --project"):
        take("- Use pnpm")


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("rules.md", "## user\n- Use pnpm", "active"),
        ("rules.md", "# Mine\n## Project: shop\n- Use pnpm", "active"),
        ("CLAUDE.md", "## user\n- Use pnpm", "active"),
        ("CLAUDE.md", "## Project: shop\n- Use pnpm", "pending"),
        ("rules.md", "## Project\n- Use pnpm", "pending"),
        ("rules.md", "## Project: Shop\nA shop.\n## Tools\n- Use pnpm", "pending"),
    ],
)
def test_an_ordinary_file_is_not_mistaken_for_an_export(fleet, take, name, content, status):
    take(content, name=name)
    assert [rule["status"] for rule in fleet.request("memory.list")["rules"]] == [status]


@pytest.mark.parametrize(
    ("content", "options", "error"),
    [
        ("## user\n- Fine\n## team: x", [], "Line 3"),
        ("## user\n- Fine", ["--agent", "web"], "headings name its scopes"),
        ("Only prose.", [], "holds no rules"),
        ("- Fine", ["--scope", "agent"], "--agent NAME"),
    ],
)
def test_what_cannot_be_imported_says_why(fleet, take, content, options, error):
    with pytest.raises(UserError, match=error):
        take(content, *options, name="rules.md")
    assert fleet.request("memory.list")["rules"] == []
