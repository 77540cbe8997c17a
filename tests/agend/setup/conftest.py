import json
import os
from types import SimpleNamespace

import pytest
import structlog
from click.testing import CliRunner

from agend.cli import cli
from agend.config import set_env
from agend.errors import UserError
from agend.home import Home
from tests.support.clis import clean_environment
from tests.support.telegram import GROUP, OWNER, TOKEN, LoopbackTelegram


@pytest.fixture
def telegram():
    with LoopbackTelegram(topics={11: "web", 12: "api"}) as server:
        yield server


@pytest.fixture
def home(tmp_path, model, monkeypatch):
    """An empty home, in the environment of a person whose CLIs are logged in."""
    person = tmp_path / "person"
    variables = clean_environment(person) | model.configure(person)
    for name in os.environ.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    return Home.from_environment()


@pytest.fixture
def configure(home, telegram):
    def configure(**instances):
        home.create()
        channel = {
            "group_id": GROUP,
            "telegram_api_root": telegram.url,
            "access": {"allowed_users": [OWNER]},
        }
        home.config.write_text(json.dumps({"channel": channel, "instances": instances}))
        set_env(home.env_file, "AGEND_BOT_TOKEN", TOKEN)

    return configure


@pytest.fixture
def agend(home):
    """Runs a command in this process, which saves a second of imports each time."""

    def agend(*arguments):
        result = CliRunner().invoke(cli, list(map(str, arguments)), prog_name="agend")
        if not isinstance(result.exception, UserError | SystemExit | None):
            raise result.exception
        error = str(result.exception) if isinstance(result.exception, UserError) else ""
        assert TOKEN not in result.output + error
        return SimpleNamespace(status=result.exit_code, text=result.output + error)

    yield agend
    structlog.reset_defaults()
