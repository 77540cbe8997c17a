import json

from tests.support.knowledge import check, is_check, memory, proposing, texts

EVERY_TURN = {"enabled": True, "memory_interval": 1}
PAGE = {"title": "Releases", "body": "Tag, then ship.", "quote": ""}


def reviewer_says(fleet, value):
    async def reply(query):
        return json.dumps(check() if is_check(query.instructions) else value)

    fleet.script.reply = reply


async def test_the_turns_before_a_restart_count_towards_one_silent_review(fleet):
    await fleet.start(reflection={"enabled": True, "memory_interval": 2})
    await fleet.answer_to("web", "First")
    await fleet.restart()
    assert "1/2 turns · no review yet" in fleet.say("general", "/reflection").text
    await fleet.answer_to("web", "Second")
    await fleet.until(lambda: "nothing to keep" in fleet.request("reflection.overview"))
    assert len(fleet.script.queries) == 1 and fleet.posted[-1].text == "OK"


async def test_a_request_outlives_a_restart_and_ends_the_wait_after_a_failure(fleet):
    await fleet.start(reflection={"enabled": True})
    await fleet.answer_to("web", "Always write the tests first")
    await fleet.stop()
    fleet.request("reflection.run", agent="web")
    reviewer_says(fleet, "I would rather chat.")
    await fleet.start()
    await fleet.until(lambda: "failed" in fleet.request("reflection.overview"))
    reviewer_says(fleet, proposing(memory("Always write the tests first")))
    fleet.say("web", "/reflection run")
    await fleet.expect("web", "🧠 All agents")


async def test_an_approval_that_fails_is_undone_and_says_why(fleet):
    await fleet.start({"web": {"wiki_path": "wiki"}}, reflection=EVERY_TURN)
    reviewer_says(fleet, proposing(wiki=[PAGE]))
    fleet.say("web", "Explain releases")
    waiting = await fleet.until(fleet.app.knowledge.waiting)
    assert "Proposals waiting: 1" in fleet.say("web", "/status").text
    fleet.press(fleet.say("web", "/reflection pending"), "Details")
    details, wiki = fleet.posted[-1], fleet.directory("web") / "wiki"

    wiki.write_text("A file is in the way.")
    assert str(wiki) in fleet.press(details, "Approve")
    done, refused = fleet.request("reflection.decide", ids=["all"], approve=True)
    assert not done and str(wiki) in refused[0]
    assert fleet.app.knowledge.waiting() == waiting

    wiki.unlink()
    assert details.key == fleet.posted[-1].key
    assert "applied" in fleet.press(fleet.posted[-1], "Approve")
    await fleet.answer_to("web", "What next?")
    assert str(wiki / "index.md") in fleet.prompts()[-1].context


async def test_a_full_scope_gets_a_plan_that_approval_carries_out(fleet):
    await fleet.start(reflection={"enabled": True, "memory_budget": 40})
    knowledge = fleet.app.knowledge
    await fleet.answer_to("web", "Hello")  # by now the planner waits for a change
    for rule in ("Test before a commit", "Lint before a commit", "Use pnpm"):
        fleet.say("web", f"/memory add {rule}")
    ids = [rule.id for rule in knowledge.rules.active()]
    reviewer_says(fleet, {"merges": [{"replaces": ids, "text": "Test, lint, commit"}]})
    await fleet.until(lambda: not knowledge.consolidation.unplanned())
    plan = fleet.say("web", f"/reflection show {knowledge.waiting()[0].id}")
    assert "− Lint before a commit\n+ Test, lint, commit" in plan.text
    fleet.press(plan, "Approve")
    assert sorted(texts(knowledge.rules.active())) == ["Test, lint, commit", "Use pnpm"]
