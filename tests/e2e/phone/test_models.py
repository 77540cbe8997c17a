"""/model and /effort, with what the real CLIs list."""

import json

import pytest

from tests.support.clis import EVERY_BACKEND

MODELS = {"claude-code": "sonnet", "codex": "gpt-5.5", "opencode": "scripted/other"}


@pytest.mark.parametrize("backend", EVERY_BACKEND)
def test_a_listed_model_and_effort_are_a_tap_away_and_another_name_is_questioned(fleet, backend):
    fleet.start(web={"backend": backend})
    model = MODELS[backend]
    fleet.say("web", "/model")
    fleet.press(fleet.expect("web", "Model:", button=model), model)
    fleet.say("web", "/effort")
    fleet.press(fleet.expect("web", "Effort:", button="low"), "low")

    fleet.say("web", f"/model {model}x")
    question = fleet.expect("web", f"does not list a model “{model}x”")
    assert {f"✓ {model}", "Use it anyway"} <= set(question.buttons)

    request = fleet.chat("web", "Which are you?")
    assert model.rpartition("/")[2] in request.model and not request.model.endswith("x")
    assert 'effort": "low"' in json.dumps(request.body)
