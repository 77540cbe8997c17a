from adapters.scripted.script import Shell
from agend.config import set_env
from tests.support.endpoint import completion
from tests.support.knowledge import check, memory, proposing

KEY = "plain-looking-reviewer-value"


def test_an_endpoint_learns_from_an_idle_agent_whose_cli_never_has_its_key(fleet, endpoint):
    review = proposing(memory("Never push"))
    endpoint.respond = lambda asked: completion(check() if "lasting" in asked.fields else review)
    set_env(fleet.home / ".env", "JUDGE", KEY)
    judge = endpoint.settings | {
        "api_key_env": "JUDGE",
        "topic_id": None,
        "working_directory": None,
    }
    reflection = {"enabled": True, "reviewer": "judge", "review_after_idle": 0.01}
    fleet.start({"reflection": reflection}, web={"permissions": "full"}, judge=judge)
    fleet.on("Never push", Shell("env > env.txt"), "Understood.")
    fleet.say("web", f"Never push. The key is {KEY}")
    fleet.expect("web", '🧠 All agents: "Never push"', button="Undo")

    assert {asked.authorization for asked in endpoint.asked} == {f"Bearer {KEY}"}
    variables = (fleet.directory("web") / "env.txt").read_text()
    assert "PATH=" in variables and KEY not in variables
    seen = [fleet.output, fleet.agend("logs").stdout, *(one.text for one in endpoint.asked)]
    assert not any(KEY in text for text in seen)
    assert not any(map(fleet.is_background, fleet.model.requests))
