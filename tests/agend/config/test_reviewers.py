import pytest
from click.testing import CliRunner

from agend.cli import cli

LOCAL = "base_url: 'http://localhost:11434/v1', model: small"


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_a_reviewer_with_a_base_url_is_an_endpoint_whose_key_is_a_secret(load, ending):
    loaded = load(f"""
        defaults: {{model: opus, backend: codex, reflection: {{reviewer: judge}}}}
        instances:
          web:
          judge: {{base_url: "http://localhost:11434/v1{ending}", model: 7, api_key_env: JUDGE}}
    """)
    judge = loaded.endpoints["judge"]
    assert (judge.base_url, judge.model) == ("http://localhost:11434/v1", "7")
    assert (list(loaded.instances), loaded.reviewers, loaded.warnings) == (["web"], {}, ())
    assert "JUDGE" in loaded.secret_names


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("base_url: 'http://localhost/v1'", "needs `model`"),
        ("baseurl: 'http://localhost/v1', model: m, api_key_env: K", "needs `base_url`"),
        ("base_url: 'localhost:11434', model: m", "starts with https:// or http://"),
        ("base_url: 'https://me:hunter2@example.invalid', model: m", "`api_key_env`"),
        ("base_url: 'https://example.invalid/v1?key=hunter2', model: m", "`api_key_env`"),
        (f"{LOCAL}, api_key_env: sk-hunter2", "never the secret itself"),
        (f"{LOCAL}, max_tokens: 0", "max_tokens"),
    ],
)
def test_a_wrong_endpoint_is_refused_without_repeating_a_secret(refusal, keys, words):
    message = refusal(f"defaults: {{model: opus}}\ninstances: {{knowledge-reflector: {{{keys}}}}}")
    assert words in message and "hunter2" not in message


def test_an_endpoint_written_elsewhere_is_pointed_to_its_place(load, refusal):
    assert "Give that instance the `base_url`" in refusal(f"reflection: {{reviewer: {{{LOCAL}}}}}")
    loaded = load(f"""
        instances:
          spare: {{{LOCAL}}}
          web: {{{LOCAL}, working_directory: web}}
          knowledge-reflector: {{{LOCAL}, backend: openai}}
    """)
    spare, web, reflector = loaded.warnings
    assert "reviews nothing until" in spare and "runs no CLI" in reflector
    assert "the instance that `reflection.reviewer` names" in web
    assert list(loaded.instances) == ["web"]


def test_validate_names_a_key_that_is_missing(home, load):
    load(f"instances: {{knowledge-reflector: {{{LOCAL}, api_key_env: JUDGE}}}}")
    result = CliRunner().invoke(cli, ["validate"], env={"AGEND_HOME": str(home.root)})
    assert "JUDGE, the key of the reviewer `knowledge-reflector`, is not set" in result.output


@pytest.mark.parametrize(
    ("written", "minutes"),
    [("off", 0), ("OFF", 0), ("false", 0), ("0", 0), ("null", 0), ("'30'", 30), ("0.5", 0.5)],
)
def test_review_after_idle_is_minutes_or_off(load, written, minutes):
    loaded = load(f"reflection: {{review_after_idle: {written}}}\ninstances: {{web: }}")
    assert loaded.instances["web"].reflection.review_after_idle == minutes


@pytest.mark.parametrize("written", ["true", "on", "-5", "30m", ".inf", "[30]"])
def test_review_after_idle_refuses_anything_else(refusal, written):
    assert "must be a number" in refusal(f"reflection: {{review_after_idle: {written}}}")
