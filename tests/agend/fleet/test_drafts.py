from adapters.events import TextDelta
from tests.support.memory_backend import Gate
from tests.support.memory_fleet import SECRET


async def test_a_draft_never_shows_part_of_a_secret_and_is_stored_nowhere(fleet):
    await fleet.start({"web": {}}, {"channel": {"chat_id": 1}})
    shown = []

    async def look(_):
        await fleet.until(lambda: len(fleet.channel.drafts) > len(shown))
        shown.append(fleet.channel.drafts[-1].read())

    pieces = ["Quetzal says ", SECRET[:9], SECRET[9:], " is it. ", "Bye"]
    steps = [step for piece in pieces for step in (TextDelta(piece), look)]
    fleet.on("go", *steps, TextDelta("Anew, then. ", first=True), look, gate := Gate(), "Done.")
    fleet.say("web", "go")
    await gate.reached.wait()
    assert fleet.session("web").spec.streams_text
    assert not any(SECRET[:4] in text for text in shown)
    assert shown[-2].startswith("Quetzal says [redacted] is") and shown[-1].startswith("Anew")
    assert len({draft.number for draft in fleet.channel.drafts}) == 2
    assert "Quetzal" not in fleet.dump()
    gate.open()
    await fleet.idle()
    assert {draft.read() for draft in fleet.channel.drafts} == {""}


async def test_a_group_asks_its_cli_for_no_pieces(fleet):
    await fleet.start({"web": {}}, {"channel": {"group_id": -1}})
    await fleet.turn("web", "go")
    assert not fleet.session("web").spec.streams_text
