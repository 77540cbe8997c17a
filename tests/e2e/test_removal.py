"""An agent that leaves fleet.yaml while the fleet is down."""

from adapters.scripted.script import Shell
from agend.fleet.work import CONTINUE_PROMPT
from tests.support.fleet import Gate
from tests.support.trees import shell


def test_its_cut_off_turn_is_continued_and_not_repeated(fleet):
    fleet.start(web={}, api={})
    fleet.on("deploy", Shell("touch deployed"), gate := Gate("Done."))
    fleet.say("web", "deploy")
    gate.wait()
    progress = fleet.expect("web", "Working", button="Cancel")
    fleet.say("web", "then announce it")
    fleet.settle("web")
    fleet.stop()
    gate.open()

    fleet.start(api={})
    fleet.expect("general", "web was removed with work waiting (2)")
    fleet.expect("web", "Cut off by a restart")
    assert not progress.buttons

    fleet.configure(web={}, api={})
    fleet.agend("reload")
    fleet.press(fleet.expect("web", "Held", button="Run"), "Run")
    fleet.wait_for(lambda: fleet.requests("then announce it"), "the queued message")
    assert CONTINUE_PROMPT + "deploy" in fleet.requests()[-2].new_text


def test_a_worktree_agent_comes_and_goes_with_its_topic(fleet):
    fleet.start(web={})
    shell(fleet.directory("web"), fleet.env, "touch a; git add .; git commit -qm a")
    for _ in range(2):
        fleet.say("general", f"/spawn two {fleet.directory('web')}")
        fleet.press(fleet.expect("general", "web already works"), "Use a worktree")
        topics = fleet.telegram.topics
        (fleet.topics["two"],) = fleet.wait_for(
            lambda: [n for n, one in topics.items() if one.name == "two" and not one.closed]  # noqa: B023
        )
        fleet.on("have a look", Shell("pwd"), "Looked.")
        fleet.say("two", "have a look")
        fleet.expect("two", "Looked.")
        assert str(fleet.directory("web-two")) in fleet.requests()[-1].tool_results[0]

        fleet.say("two", "/retire")
        fleet.press(fleet.expect("two", "is removed"), "Retire")
        fleet.expect("two", "two is retired")
        fleet.wait_for(lambda: topics[fleet.topics["two"]].closed, "the topic to close")  # noqa: B023
        assert not fleet.directory("web-two").exists()
        assert "two" not in fleet.config_path.read_text().partition("instances")[2].split()
    assert fleet.agend("health").returncode == 0
