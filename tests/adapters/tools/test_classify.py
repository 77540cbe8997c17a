from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.events import Category
from adapters.tools.classify import Classifier

classifier = Classifier((Path("/srv/project/docs/kb"), Path("handbook")))

COMMANDS = [
    ("pytest -q tests/a.py", "test", "pytest"),
    ("/bin/bash -lc 'cd api && uv run --with x python -m pytest -k a | tail -5'", "test", "pytest"),
    ("CI=1 timeout -s KILL 60 .venv/bin/pytest > out.txt 2>&1", "test", "pytest"),
    ("sudo -u ci env A=b npx --yes vitest run", "test", "vitest"),
    ("python3 -X dev -m unittest", "test", "unittest"),
    ("coverage run -m pytest", "test", "pytest"),
    ("python tests/test_calc.py", "test", "test_calc.py"),
    ("python manage.py test shop", "test", "manage.py test"),
    ("npm --prefix web run test:unit -- --watch", "test", "npm test"),
    ("cargo +nightly test", "test", "cargo test"),
    ("docker compose run --rm -e CI=1 web pytest", "test", "pytest"),
    ("docker compose run --rm web", "command", "docker compose"),
    ("mise exec -- pixi run pytest", "test", "pytest"),
    ("yarn workspace shop test", "test", "yarn test"),
    ("mise run test", "test", "mise test"),
    ("mise run fmt && mise test:ci", "test", "mise test"),
    ("mise r lint ::: test", "test", "mise test"),
    ("mise run lint test.py", "command", "mise run"),
    ("mise x node@22 -- npm test", "test", "npm test"),
    ("pnpm --filter api exec jest", "test", "jest"),
    ("pnpm -r -w exec vitest", "test", "vitest"),
    ("pnpm -w test", "test", "pnpm test"),
    ("pnpm --filter test add jest", "command", "pnpm"),
    ("npm -w api exec -- jest", "test", "jest"),
    ("npx jest@29", "test", "jest"),
    ("yarn workspace api exec mocha", "test", "mocha"),
    ("yarn workspaces foreach -A run test", "test", "yarn test"),
    ("turbo run lint test", "test", "turbo test"),
    ("nx run-many -t lint,test", "test", "nx test"),
    ("deno task test", "test", "deno test"),
    ("uv --directory api run pytest", "test", "pytest"),
    ("uv run poe test", "test", "poe test"),
    ("pdm run test", "test", "pdm test"),
    ("docker compose -f ci.yml run web pytest", "test", "pytest"),
    ("docker-compose exec web rspec", "test", "rspec"),
    ("docker run --rm -v .:/src golang go test", "test", "go test"),
    ("nix develop .#ci -c cargo test", "test", "cargo test"),
    ("direnv exec . pytest", "test", "pytest"),
    ("go run test", "command", "go run"),
    ("go test ./...", "test", "go test"),
    ("make -C build lint test", "test", "make test"),
    ("./gradlew :app:test", "test", "gradlew test"),
    ("for n in 1 2; do \\\n  pytest; done", "test", "pytest"),
    ("cat > a.py <<'EOF'\nit's\nEOF\npytest", "test", "pytest"),
    ("grep pytest notes.txt", "search", "grep"),
    ("pip install pytest", "command", "pip install"),
    ("npm install test", "command", "npm install"),
    ("pytest --version", "command", "pytest"),
    ("echo 'a && pytest' # ; pytest", "command", "echo"),
    ("test -f a.txt", "command", "test"),
    ("python -c 'import pytest'", "command", "python"),
    ('git -C api commit -m "$(cat <<\'EOF\'\nA 5" fix\npytest\nEOF\n)"', "command", "git commit"),
    ("git log | grep fix | head -n 3", "command", "git log"),
    ("npm run build 2>&1 | tee build.log", "command", "npm run"),
    ("cd /tmp && sleep 4", "command", "sleep"),
    ("TOKEN=$(vault read x) ./deploy.sh production", "command", "deploy.sh"),
    ("rm -rf node_modules", "command", "rm"),
    ("", "command", "shell"),
    ("curl -s https://example.com | jq .name", "web", "curl"),
    ("rg -n 'a|b' src", "search", "rg"),
    ("find . -name SKILL.md | xargs grep x", "search", "find"),
    ("git grep todo", "search", "git grep"),
    ("git apply fix.diff", "edit", "git apply"),
    ("cat tests/test_a.py", "read", "test_a.py", "tests/test_a.py"),
    ("head -n 20 '我的 筆記.txt' b 2>/dev/null", "read", "我的 筆記.txt", "我的 筆記.txt", "b"),
    ("cd src && nl -ba a.py | sed -n '1,9p'", "read", "a.py", "src/a.py"),
    ("cat 'open", "read", "open", "open"),
    ("cat src/wiki.py wikis/a", "read", "wiki.py", "src/wiki.py", "wikis/a"),
    ("cat wiki/../a.md", "read", "a.md", "wiki/../a.md"),
    ("sed -n 1,99p ~/skills/ship/SKILL.md", "skill", "ship", "~/skills/ship/SKILL.md"),
    ("git status; cd ship && cat SKILL.md", "skill", "ship", "ship/SKILL.md"),
    ("cat docs/wiki/deploy.md", "wiki", "deploy", "docs/wiki/deploy.md"),
    ("echo hi >> wiki/notes.md", "wiki", "notes", "wiki/notes.md"),
    ("echo hi > wiki/ship/SKILL.md", "edit", "SKILL.md", "wiki/ship/SKILL.md"),
    ("sed -i '' 's/a/b/' a.py b.py", "edit", "a.py", "a.py", "b.py"),
    ("perl -pi -e 's/a/b/' a.py", "edit", "a.py", "a.py"),
    ("mkdir -p t && cat <<EOF > t/a.sh\npytest\nEOF", "edit", "a.sh", "t/a.sh"),
    ("printf x | sudo tee -a hosts >/dev/null", "edit", "hosts", "hosts"),
    ("for n in 1 2; do make; done > build.log", "command", "make"),
    ("{ echo a; echo b; } > a.txt", "edit", "a.txt", "a.txt"),
    ('D=src; N=$(date); touch "$D/$N.py"', "edit", "$N.py", "src/$N.py"),
    ("(cd api && ls); cat a.py", "read", "a.py", "a.py"),
    ("bash <<'EOF'\npytest\nEOF", "test", "pytest"),
    ("ssh host 'cat a.py'", "command", "ssh"),
    ("apply_patch <<'P'\n*** Begin Patch\n*** Update File: a/b.py\nP", "edit", "b.py", "a/b.py"),
]


@pytest.mark.parametrize("case", COMMANDS, ids=lambda case: case[0])
def test_a_command_is_named_for_what_it_does(case):
    call = classifier.command("1", "Bash", case[0])
    assert (call.detail, call.category, call.subject, *call.paths) == case


@pytest.mark.parametrize(
    "command",
    [
        "echo private",
        "A=private",
        "make private",
        "yarn private",
        "npm run private",
        "git -c private commit",
        "kubectl --token private get",
        "grep private a.txt",
        "sed s/private/x/ a.txt",
        "jq --arg a private . a.json",
        "ssh private",
        "python -c private",
        "'private words' here",
        "cat <<< private",
        "cat $(echo private)",
    ],
)
def test_a_subject_holds_no_argument(command):
    assert "private" not in classifier.command("1", "Bash", command).subject


@pytest.mark.parametrize(
    ("kind", "path", "category", "subject"),
    [
        ("read", "/home/a/.claude/skills/ship/SKILL.md", "skill", "ship"),
        ("edit", "/home/a/.claude/skills/ship/SKILL.md", "edit", "SKILL.md"),
        ("edit", "/home/a/Wiki/部署.md", "wiki", "部署"),
        ("read", "/srv/project/docs/kb/a.md", "wiki", "a"),
        ("read", "docs/kb/a.md", "wiki", "a"),
        ("read", "/srv/other/handbook/a.md", "wiki", "a"),
        ("read", "/srv/project/docs/kb2/a.md", "read", "a.md"),
        ("read", "/srv/other/docs/kb/a.md", "read", "a.md"),
        ("read", "docs/a.md", "read", "a.md"),
    ],
)
def test_a_file_tool_is_named_for_its_file(kind, path, category, subject):
    call = classifier.tool("1", "Tool", Category(kind), paths=(path,))
    assert (call.category, call.subject, call.paths) == (category, subject, (path,))


PIECES = [*" \n'\"\\|&;()<>`#-", "$(", "<<A", "bash -c ", "cat ", "cd ", "python ", "-m ", "~/\0"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join))
def test_any_text_is_described_without_an_error(command):
    assert classifier.command("1", "Bash", command).subject


@pytest.mark.parametrize("unit", ["sudo ", "bash -c ", "$(", "python ", "npm run "])
def test_endless_nesting_is_only_a_command(unit):
    assert classifier.command("1", "Bash", unit * 20_000).category is Category.COMMAND
