import json
import os

import pytest

from agend.config import set_env
from tests.support.endpoint import completion, refusal
from tests.support.machine import break_sandbox

NO_CLI = {"general_topic": True, "backend_options": {"claude-code": {"command": "/absent/claude"}}}


@pytest.fixture
def doctor(agend):
    """The failures, as one text for each subject."""

    def doctor(*flags):
        result = agend("doctor", "--json", *flags)
        failures = {}
        for finding in json.loads(result.text):
            if finding["level"] == "failed":
                assert finding["fix"]
                text = f"{finding['detail']} {finding['fix']}"
                failures[finding["subject"]] = failures.get(finding["subject"], "") + text
        assert result.status == (1 if failures else 0)
        return failures

    return doctor


def test_a_sound_set_up_passes_without_a_poll_or_a_write(doctor, configure, telegram):
    configure(web={"topic_id": 11, "backend": "codex"})
    assert doctor() == {}
    methods = {call.method for call in telegram.calls}
    assert methods == {"getMe", "getWebhookInfo", "getChat", "getChatMember"}


def test_the_json_stays_json_when_a_probe_has_something_to_log(agend, configure):
    configure(web={"topic_id": 11, "backend": "codex"})
    break_sandbox(os.environ)
    assert any("RTM_NEWADDR" in one["detail"] for one in json.loads(agend("doctor", "--json").text))


def test_each_failure_comes_with_its_fix(doctor, configure, home, telegram):
    configure(
        general=NO_CLI,
        web=NO_CLI | {"general_topic": False, "topic_id": 11, "working_directory": ".env/web"},
        api=NO_CLI | {"general_topic": False, "topic_id": 12},
        gone=NO_CLI | {"general_topic": False, "topic_id": 13},
    )
    telegram.can_manage_topics = False
    telegram.close_topic(12)
    home.env_file.chmod(0o644)
    home.database.write_text("not a database, though long enough to have a header" * 9)
    failures = doctor("--topics")
    assert "turn on Manage Topics" in failures["Group"]
    assert "api: topic 12 is closed" in failures["Topics"]
    assert "gone: topic 13 is deleted" in failures["Topics"]
    assert "not installed" in failures["Claude Code"]
    assert ".env is not a directory" in failures["Directories"]
    assert f"chmod 600 {home.env_file}" in failures["Permissions"]
    assert "Restore a backup" in failures["Database"]
    assert [message.deleted for message in telegram.sent()] == [True]


def test_a_deleted_topic_is_known_by_any_of_telegrams_wordings(doctor, configure, telegram):
    configure(web=NO_CLI | {"general_topic": False, "topic_id": 11})
    telegram.fail(400, "sendMessage", description="Bad Request: TOPIC_DELETED")
    assert "web: topic 11 is deleted" in doctor("--topics")["Topics"]


@pytest.mark.parametrize(
    ("token", "words"), [("", "is not set"), ("1:wrong", "does not know"), ("a b", "not a bot")]
)
def test_a_bad_token_is_explained(doctor, configure, home, token, words):
    configure(general=NO_CLI)
    set_env(home.env_file, "AGEND_BOT_TOKEN", token)
    assert words in doctor()["Bot"]


@pytest.mark.filterwarnings("ignore:.*`retry_after` will be of type")
def test_a_passing_fault_is_retried_and_a_lasting_one_reported(doctor, configure, telegram):
    configure(general=NO_CLI)
    telegram.fail(502, "getMe")
    assert "Bot" not in doctor()
    telegram.fail(429, "getMe", retry_after=3600)
    assert "try again" in doctor()["Bot"]


def test_a_missing_or_broken_file_is_a_failure(doctor, home):
    assert "agend init" in doctor()["Configuration"]
    home.create()
    home.config.write_text("a: 1\na: 2")
    assert "fleet.yaml:2" in doctor()["Configuration"]


def test_a_home_that_cannot_be_used_is_the_finding(agend, home):
    home.root.touch()
    result = agend("doctor")
    assert (result.status, f"✗ Home: {home.root} is not a directory" in result.text) == (1, True)


def test_a_reviewers_endpoint_is_asked_one_question(doctor, configure, home, endpoint):
    configure(**{"knowledge-reflector": endpoint.settings | {"api_key_env": "JUDGE"}})
    set_env(home.env_file, "JUDGE", "a-wrong-value")
    endpoint.respond = lambda asked: refusal(401, asked.authorization)
    problem = doctor()["Reviewer"]
    assert "refused the key in JUDGE" in problem and "a-wrong-value" not in problem
    endpoint.respond = lambda asked: completion({"ready": True})
    assert doctor() == {} and len(endpoint.asked) == 2
