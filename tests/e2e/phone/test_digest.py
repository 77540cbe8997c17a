"""What a turn's line about its files costs."""

from adapters.scripted.script import Shell


def test_the_line_and_its_buttons_come_in_the_digests_own_write(fleet):
    fleet.start(web={})
    fleet.on("add a ladle", Shell("seq 40 > utensils"), "Ladle added.")
    fleet.say("web", "add a ladle")
    answer = fleet.expect("web", "Ladle added.")
    digest = fleet.expect("web", "1 file, +40 −0", button="Undo")
    assert answer.at < digest.history[-1].at
    assert [one.text.startswith("✅") for one in digest.history].count(True) == 1
    assert len(fleet.shown("web")) == 2
