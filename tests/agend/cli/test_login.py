"""`agend login`, with a script in the CLI's place."""

import pytest
from click.testing import CliRunner

from agend.cli import cli
from agend.errors import UserError


@pytest.fixture
def login(tmp_path):
    script = tmp_path / "cli"
    script.write_text(f'#!/bin/sh\n(echo "$@"; env) > {tmp_path}/seen\n[ "$3" != --fail ]\n')
    script.chmod(0o755)
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=personal\nAGEND_BOT_TOKEN=token\n")
    (tmp_path / "fleet.yaml").write_text(f"""
        defaults:
          backend_options: {{claude-code: {{command: {script}}}, mine: {{command: x}}}}
        instances:
          web: {{backend_options: {{claude-code: {{credential_profile: work}}}}}}
    """)

    def run(*arguments):
        env = {"AGEND_HOME": str(tmp_path)}
        return CliRunner().invoke(cli, ["login", *arguments], env=env, catch_exceptions=False)

    return run


def test_it_runs_the_clis_login_in_the_profile_without_other_secrets(login, tmp_path):
    assert "Used by web." in login("claude-code", "--profile", "work", "--", "--sso").output
    arguments, *env = (tmp_path / "seen").read_text().splitlines()
    assert arguments == "auth login --sso"
    assert f"CLAUDE_CONFIG_DIR={tmp_path.resolve()}/credential-profiles/claude-code/work" in env
    assert not [line for line in env if line.startswith(("ANTHROPIC_API_KEY", "AGEND_BOT_TOKEN"))]


def test_without_a_profile_it_is_the_usual_login(login, tmp_path):
    assert login("claude-code").exit_code == 0
    assert "credential-profiles" not in (tmp_path / "seen").read_text()


def test_a_failed_login_removes_only_a_profile_that_it_made(login, tmp_path):
    assert "credential_profile: old" in login("claude-code", "--profile", "old").output
    for name in ("old", "new"):
        with pytest.raises(UserError, match="did not finish"):
            login("claude-code", "--profile", name, "--", "--fail")
    assert [path.name for path in tmp_path.glob("credential-profiles/*/*")] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["claude"], "Did you mean `claude-code`"),
        (["mine"], "that program's own command"),
        (["codex", "--profile", "../x"], "not a path"),
        (["codex", "--profile", ""], "takes a name"),
        (["gemini-cli", "--profile", "work"], "only one login"),
    ],
)
def test_a_mistake_is_named(login, arguments, why):
    with pytest.raises(UserError, match=why):
        login(*arguments)
