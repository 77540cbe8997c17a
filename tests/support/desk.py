"""The real CLIs as a person runs them, in a terminal of their own."""

import json
import subprocess
from contextlib import contextmanager

from adapters.claude.command import program
from adapters.session import Launch
from tests.support.terminal import Terminal

READY = {"claude-code": "/effort", "codex": "default", "opencode": "Ask anything"}


def trust_project(fleet, name="web"):
    """Answer the questions that the CLIs ask the first time that they see a terminal."""
    work, home = str(fleet.directory(name)), fleet.root / "home"
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [fleet.env["ANTHROPIC_API_KEY"][-20:]]},
        "projects": {work: {"hasTrustDialogAccepted": True, "allowedTools": ["Bash"]}},
    }
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude" / ".claude.json").write_text(json.dumps(settings))
    allowed = {"permissions": {"allow": ["Bash"], "defaultMode": "default"}}
    (home / ".claude" / "settings.json").write_text(json.dumps(allowed))
    with (home / ".codex" / "config.toml").open("a") as config:
        config.write(f'\n[projects."{work}"]\ntrust_level = "trusted"\n')


def run_at_desk(fleet, backend, prompt, name="web"):
    """One turn of a new session, which is closed afterwards."""
    command = {
        "claude-code": [*program(Launch(fleet.env)), "--allowedTools=Bash", "--print"],
        "codex": ["codex", "exec", "--skip-git-repo-check"],
        "opencode": ["opencode", "run"],
    }[backend]
    directory = fleet.directory(name)
    env, quiet = fleet.env | {"PWD": str(directory)}, subprocess.DEVNULL
    subprocess.run([*command, prompt], env=env, cwd=directory, stdin=quiet, check=True)


@contextmanager
def open_at_desk(fleet, backend, name="web"):
    command = {"claude-code": program(Launch(fleet.env)), "codex": ["codex", "--no-daemon"]}
    directory = fleet.directory(name)
    env = fleet.env | {"PWD": str(directory)}
    with Terminal(command.get(backend, [backend]), env, cwd=directory) as terminal:
        terminal.expect(READY[backend])
        yield terminal


def ask_at_desk(fleet, terminal, prompt, answer):
    fleet.on(prompt, answer)
    terminal.type(prompt)
    terminal.submit(lambda: fleet.requests(prompt))
    terminal.expect(answer)
