"""An agent that leaves fleet.yaml while the fleet is down."""

from adapters.scripted.script import Shell
from agend.fleet.work import CONTINUE_PROMPT
from tests.support.fleet import Gate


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
