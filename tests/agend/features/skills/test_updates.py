import json

import pytest

from adapters.events import Category, Cause, Failure, ToolFinished, ToolStarted
from memory.skills.history import RevisionCause
from tests.support.knowledge import proposing
from tests.support.memory_backend import Gate
from tests.support.skills import bundle, skill_text, write_skill

UPDATE = "A skill update from your recent work"


async def propose(fleet, reflection=None, **defaults):
    """Has a review of `web` propose the skill `deploy`."""
    skill = {"scope": "user", "name": "deploy", "change": "Tag", "summary": "Tag", "quote": ""}

    async def reply(query):
        return json.dumps(proposing(skills=[skill]))

    fleet.script.reply = reply
    await fleet.start(reflection={"enabled": True} | (reflection or {}), **defaults)
    await fleet.answer_to("web", "Release it")
    fleet.say("web", "/reflection run")


@pytest.fixture
async def offer(fleet):
    await propose(fleet)
    return await fleet.expect("web", "New skill: deploy")


def writes(fleet, *args):
    async def step(session):
        [draft] = fleet.home.drafts("web").iterdir()
        write_skill(draft, "deploy", *args)

    return step


def states(fleet):
    return [proposal["state"] for proposal in fleet.request("reflection.pending")["proposals"]]


async def test_an_approved_skill_is_published_in_one_message_used_and_rolled_back(fleet, offer):
    await fleet.restart()
    fleet.press(offer, "Details")
    assert "New skill: deploy" in fleet.posted[-1].text
    fleet.on(UPDATE, writes(fleet), "I checked it.")
    assert fleet.press(offer, "Approve") == "Approved."
    report = await fleet.expect("web", "Published skill deploy v1")
    assert "+Tag, then ship." in report.code and report.details == "I checked it."
    assert not any("I checked" in message.text for message in fleet.posted)

    failed, loaded = (ToolStarted(n, "Skill", Category.SKILL, "deploy") for n in "12")
    fleet.on("Ship", failed, ToolFinished("1", False), loaded, ToolFinished("2", True), "Shipped.")
    await fleet.answer_to("api", "Ship")
    assert "- deploy: Use to release." in fleet.prompts()[-1].context
    assert "deploy · uses: 1" in fleet.say("general", "/skills").text

    fleet.press(report, "Roll back")
    await fleet.expect("web", "Removed skill deploy")
    fleet.press(fleet.say("api", "/skills history deploy"), "Back to v1")
    await fleet.expect("api", "Rolled deploy back to v1")
    assert (fleet.home.skills / "deploy" / "SKILL.md").read_text() == skill_text()
    assert "-Tag, then ship." in fleet.say("api", "/skills diff deploy 2").code
    assert "Tag, then ship." in fleet.say("api", "/skills show deploy v1").details
    assert "no SKILL.md to show" in fleet.say("api", "/skills show deploy 2").text
    assert "has no v9" in fleet.say("api", "/skills rollback deploy v9").text
    assert "already the same" in fleet.say("api", "/skills rollback deploy 1").text


async def test_without_write_approval_there_is_no_offer(fleet):
    fleet.on(UPDATE, writes(fleet), "Checked.")
    await propose(fleet, {"skill_write_approval": False})
    await fleet.expect("web", "Published skill deploy v1")
    assert not any("New skill" in message.text for message in fleet.posted)


async def test_a_person_who_steered_the_update_gets_its_answer_whole(fleet, offer):
    fleet.on(UPDATE, gate := Gate(), writes(fleet), "Signed too.")
    fleet.press(offer, "Approve")
    await gate.reached.wait()
    fleet.say("web", "/steer Sign it")
    await fleet.until(lambda: fleet.session("web").offered)
    gate.open()
    assert (await fleet.expect("web", "Published")).details == ""
    await fleet.expect("web", "Signed too.")


async def test_an_update_that_is_retried_on_the_fallback_model_is_no_failure(fleet):
    await propose(fleet, model="opus", model_failover=["sonnet"])
    fleet.on(UPDATE, Failure(Cause.USAGE_LIMIT))
    fleet.on(UPDATE, writes(fleet), "Checked.")
    fleet.press(await fleet.expect("web", "New skill"), "Approve")
    await fleet.expect("web", "Published skill deploy v1")
    assert not any("not updated" in message.preface + message.text for message in fleet.posted)


async def test_a_failed_update_waits_and_its_retry_is_dropped_once_it_is_rejected(fleet, offer):
    fleet.on(UPDATE, Failure(Cause.OTHER))
    fleet.press(offer, "Approve")
    failure = await fleet.expect("web", "⚠️")
    assert failure.preface == "Skill deploy was not updated." and states(fleet) == ["failed"]
    fleet.say("web", "/reflection reject all")
    fleet.press(failure, "Retry")
    await fleet.expect("web", "settled meanwhile")
    assert len(fleet.prompts(UPDATE)) == 1 and not fleet.queued("web")


async def test_an_update_that_a_restart_cut_off_goes_on_with_its_draft(fleet, offer):
    fleet.on(UPDATE, writes(fleet), gate := Gate())
    fleet.press(offer, "Approve")
    await gate.reached.wait()
    await fleet.restart()
    assert states(fleet) == ["failed"]
    fleet.press(fleet.shown("web")[-1], "Continue")
    await fleet.expect("web", "Published skill deploy v1")


async def test_a_skill_that_changes_while_its_update_is_queued_is_left_alone(fleet, offer):
    fleet.press(offer, "Approve")
    write_skill(fleet.home.skills, "deploy", "By hand.")
    await fleet.expect("web", "has changed since")
    assert states(fleet) == ["stale"] and not fleet.prompts(UPDATE)


async def test_the_next_try_is_told_why_a_draft_was_refused(fleet, offer):
    fleet.on(UPDATE, writes(fleet, ""), "Checked.")
    fleet.press(offer, "Approve")
    refusal = await fleet.expect("web", "has no instructions")
    await fleet.restart()
    fleet.on(UPDATE, writes(fleet), "Checked.")
    fleet.press(refusal, "Try again")
    await fleet.expect("web", "Published")
    assert "has no instructions" in fleet.prompts(UPDATE)[-1].text


async def test_an_update_whose_agent_has_left_waits_for_the_person(fleet, offer):
    await fleet.stop()
    fleet.press(offer, "Approve")
    await fleet.start({"api": {}})
    assert states(fleet) == ["failed"]


async def test_a_change_that_the_first_release_had_planned_is_carried_out_at_start(fleet):
    library = fleet.app.skills
    write_skill(fleet.home.skills)
    [skill] = library.skills_of(fleet.agent("web"))
    change = skill.location, bundle(), bundle("Older."), RevisionCause.RESTORED
    library.publisher.plan(*change, note="1", memo='{"place": "web", "warning": "Look."}')
    await fleet.start()
    assert (await fleet.expect("web", "Rolled deploy back")).footer == "Look."
