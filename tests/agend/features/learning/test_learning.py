"""From a correction to a rule: what is saved, what is asked, and what waits."""

import json
import time

import pytest

from adapters.events import Cause, Failure
from adapters.session import BackendError
from agend.messaging.people import Role
from memory.rules.policy import WAITING_SECONDS
from memory.rules.store import PendingReason, RuleStatus
from tests.support.knowledge import check, is_check, memory, proposing, texts
from tests.support.memory_backend import Gate, UseTool
from tests.support.memory_fleet import SECRET

SAID, RULE = "No! Never push to the remote. Remember that", "Never push to the remote."
NOTICE = f'🧠 All agents: "{RULE}"'


def judge(fleet, verdict=None, review=None):
    """`verdict` is the check's reply, or an error to raise."""

    async def reply(query):
        found = review if "memory review" in query.instructions else None
        value = (verdict or check()) if is_check(query.instructions) else found
        if isinstance(value, Exception):
            raise value
        return value if isinstance(value, str) else json.dumps(value or {"verdict": "no_action"})

    fleet.script.reply = reply


async def correct(fleet, said=SAID, text=RULE, **arguments):
    """The person says it, and the agent calls `remember`. Returns the tool's reply."""
    call = UseTool("remember", **{"text": text, "quote": said, "scope": "user"} | arguments)
    fleet.on(said, call, "Understood.")
    fleet.say("web", said)
    await settled(fleet)
    return call.reply


async def settled(fleet):
    await fleet.idle()
    await fleet.until(lambda: not fleet.app.knowledge.candidates.agents())


async def review(fleet, *memories, verdict=None):
    judge(fleet, verdict, proposing(*memories))
    fleet.request("reflection.run", agent="web")
    await fleet.until(lambda: "Memory: 0/" in fleet.request("reflection.overview", agent="web"))
    await settled(fleet)


def notices(fleet):
    return [message for message in fleet.shown("web") if message.text.startswith("🧠")]


def labels(message):
    return [button.label for row in message.buttons for button in row]


def checks(fleet):
    return [query for query in fleet.script.queries if is_check(query.instructions)]


@pytest.fixture
async def rules(fleet):
    await fleet.start(tool_set="minimal")
    judge(fleet)
    return fleet.app.knowledge.rules


@pytest.mark.parametrize("scope", ["user", "project", "agent"])
async def test_the_check_is_told_of_a_limit_that_the_scope_keeps(fleet, rules, scope):
    await correct(fleet, scope=scope)
    (query,) = checks(fleet)
    assert (f"This {scope} only" in query.text) == (scope != "user")


async def test_a_correction_is_one_silent_line_and_reaches_another_agents_next_turn(fleet, rules):
    await fleet.answer_to("api", "Hello")
    await correct(fleet)
    [notice] = notices(fleet)
    assert (notice.text, notice.buzz, labels(notice)) == (NOTICE, False, ["Undo"])
    assert "1/10 turns" in fleet.say("web", "/reflection").text
    await fleet.answer_to("api", "Ship it")
    assert RULE in fleet.prompts()[-1].context
    fleet.press(notice, "Undo")
    assert rules.active() == []


async def test_the_check_sees_one_exchange_and_the_rule_that_would_go(fleet, rules):
    fleet.say("web", "/memory add Use npm")
    fleet.say("web", "/memory add Write tests first")
    await fleet.answer_to("web", "An earlier request")
    fleet.on("install", "Looking.", UseTool("list_decisions"), "I ran npm install.")
    await fleet.answer_to("web", "install it")
    await correct(fleet, "不是，用 pnpm。謝啦", "用 pnpm", quote="用 pnpm", replaces="use npm.")
    [query] = checks(fleet)
    shown = [json.loads(line) for line in query.text.splitlines() if line.startswith('"')]
    assert shown == ["I ran npm install.", "不是，用 pnpm。謝啦", "用 pnpm", "Use npm"]
    assert notices(fleet)[0].text == '🧠 All agents: "用 pnpm"\nReplaces "Use npm"'
    assert texts(rules.active()) == ["Write tests first", "用 pnpm"]


@pytest.mark.parametrize("doubt", [{"lasting": False, "loosens": True}, {"faithful": False}])
async def test_what_the_check_doubts_waits_in_silence_and_replaces_nothing(fleet, rules, doubt):
    fleet.say("web", "/memory add Never force push")
    judge(fleet, check(**doubt))
    await correct(fleet, "force push, just this once", "Force push", replaces="Never force push")
    assert (texts(rules.active()), texts(rules.pending())) == (["Never force push"], ["Force push"])
    assert notices(fleet) == []


@pytest.mark.parametrize(("answer", "left"), [("Yes", "Force push freely"), ("No", "Never force")])
async def test_a_rule_that_loosens_is_asked_about_once(fleet, rules, answer, left):
    fleet.say("web", "/memory add Never force")
    judge(fleet, check(loosens=True))
    await correct(fleet, "you may always force push", "Force push freely", replaces="Never force")
    await review(fleet, memory("Force push freely", "you may always force push"))
    [card] = notices(fleet)
    assert '"Force push freely"' in card.text and '"Never force"' in card.text and not card.buzz
    await fleet.restart()
    assert "allowed_users" in fleet.press(card, answer, by=Role.GUEST)
    fleet.press(card, answer)
    assert (texts(rules.active()), rules.pending()) == ([left], [])
    assert answer == "No" or (notices(fleet)[1].key, labels(notices(fleet)[1])) == (
        card.key,
        ["Undo"],
    )


@pytest.mark.parametrize(("verb", "footer"), [("Approve", "Saved."), ("Reject", "Not saved.")])
async def test_a_card_closes_when_its_rule_is_decided_from_the_list(fleet, rules, verb, footer):
    judge(fleet, check(loosens=True))
    await correct(fleet)
    [card] = notices(fleet)
    await fleet.restart()
    fleet.press(fleet.say("web", "/memory pending"), verb)
    assert fleet.footers[card.key] == footer
    assert card.key not in fleet.app.chat.buttons.messages("")


async def test_a_card_follows_its_rule_so_that_yes_means_what_it_says(fleet, rules):
    await correct(fleet, guard={"command": "git push"})
    judge(fleet, check(loosens=True))
    await correct(fleet, "push on Fridays", "Push on Fridays", replaces=RULE)
    notice, card = notices(fleet)
    fleet.say("web", f"/memory edit {rules.pending()[0].id} Push on Mondays")
    fleet.press(notice, "Enforce")
    card = [one for one in notices(fleet) if one.key == card.key][-1]
    ending = f'It would replace "{RULE}" and turn off its guard.'
    assert card.text.splitlines()[1:3] == ['All agents: "Push on Mondays"', ending]
    assert ending in fleet.say("web", "/memory pending").text
    fleet.press(card, "Yes")
    assert (texts(rules.active()), card.key in fleet.footers) == (["Push on Mondays"], False)


@pytest.mark.parametrize(
    "failure",
    [
        "Sure, that looks like a fine rule!",
        '{"lasting": true, "faithful": true}',
        BackendError(Failure(Cause.USAGE_LIMIT)),
    ],
    ids=range(3),
)
async def test_a_failed_check_saves_nothing_and_asks(fleet, rules, failure):
    judge(fleet, failure)
    await correct(fleet)
    [card] = notices(fleet)
    assert (rules.active(), labels(card)) == ([], ["Yes", "No"])
    assert "could not be checked" in card.text


async def test_with_reflection_off_no_model_is_asked_and_the_person_is(fleet):
    await fleet.start(reflection={"enabled": False})
    await correct(fleet)
    assert (fleet.script.queries, labels(notices(fleet)[0])) == ([], ["Yes", "No"])


async def test_the_check_delays_no_turn_and_outlives_a_restart(fleet, rules):
    fleet.script.reply = held = Gate()
    fleet.on(SAID, UseTool("remember", text=RULE, quote=SAID, scope="user"), "Understood.")
    assert (await fleet.answer_to("web", SAID)).text == "Understood."
    await held.reached.wait()
    assert (await fleet.answer_to("web", "Next")).text == "OK"
    await fleet.stop()
    assert rules.store.select() == []
    judge(fleet)
    await fleet.start()
    await settled(fleet)
    assert [notice.text for notice in notices(fleet)] == [NOTICE]


@pytest.mark.parametrize(
    "message",
    [{"forwards": (RULE,)}, {"quoted": RULE}, {"by": Role.GUEST, "text": f"look: {RULE}"}],
    ids=["forward", "quotation", "guest"],
)
async def test_only_what_an_admitted_person_typed_is_even_checked(fleet, rules, message):
    call = UseTool("remember", text=RULE, quote=RULE, scope="user")
    fleet.on("look", call, "Done.")
    fleet.say("web", **{"text": "look at this"} | message)
    await settled(fleet)
    assert (checks(fleet), notices(fleet), texts(rules.pending())) == ([], [], [RULE])
    assert "Not in force" in call.reply.text


async def test_an_agent_is_told_what_it_got_wrong_and_can_try_again(fleet, rules):
    reply = await correct(fleet, text="Push only to git.example.com")
    assert "git.example.com is neither" in reply.text and checks(fleet) == []
    await fleet.call("web", "remember", text=RULE, quote="do not push", scope="user")
    await fleet.call("web", "remember", text=RULE, quote="never push", scope="user")
    await settled(fleet)
    assert (texts(rules.active()), len(rules.pending())) == ([RULE], 1)
    again = await fleet.call("web", "remember", text=RULE, quote=SAID, scope="project")
    assert "already" in again.text and len(checks(fleet)) == 1
    refusal = await fleet.refusal("web", "remember", text=f"Use {SECRET}", quote=SAID, scope="user")
    assert "secret" in refusal


@pytest.mark.parametrize("undo", [False, True])
async def test_a_review_does_not_save_the_same_correction_in_other_words(fleet, rules, undo):
    await correct(fleet)
    if undo:
        fleet.press(notices(fleet)[0], "Undo")
    await review(fleet, memory("Do not push", "Never push" if undo else SAID[4:]))
    assert (texts(rules.active()), len(notices(fleet))) == ([] if undo else [RULE], 1)


async def test_a_waiting_rule_that_is_repeated_is_raised_only_once(fleet, rules):
    judge(fleet, check(lasting=False))
    cards = []
    for said, scope in (("no, pnpm", "project"), ("pnpm please", "user"), ("pnpm!", "user")):
        await correct(fleet, said, "Use pnpm", scope=scope)
        cards.append(len(notices(fleet)))
    assert (cards, texts(rules.pending())) == ([0, 1, 1], ["Use pnpm"])
    judge(fleet)
    await correct(fleet, "always pnpm", "Use pnpm")
    assert (texts(rules.active()), rules.pending()) == (["Use pnpm"], [])
    fleet.press(notices(fleet)[0], "No")
    assert texts(rules.active()) == ["Use pnpm"]


async def test_a_newer_rule_supersedes_a_waiting_one_and_takes_over_its_quarrel(fleet, rules):
    fleet.say("web", "/memory add Use npm")
    judge(fleet, check(lasting=False))
    await correct(fleet, "try yarn", "Use yarn", replaces="Use npm")
    [waiting] = rules.pending()
    await fleet.answer_to("web", "always use bun")
    await review(fleet, memory("Use bun", "always use bun", replaces=waiting.id))
    assert any(waiting.id in query.text for query in fleet.script.queries)
    assert (texts(rules.active()), rules.pending()) == (["Use bun"], [])
    assert '"Use npm"' in checks(fleet)[-1].text


async def test_a_waiting_rule_expires_and_one_in_force_does_not(fleet, rules):
    await correct(fleet)
    await correct(fleet, "hello", "A guess", quote="not said")
    rules.expire(time.time() + WAITING_SECONDS - 60)
    [waiting] = rules.pending()
    rules.expire(time.time() + WAITING_SECONDS + 60)
    assert (texts(rules.active()), rules.find(waiting.id).status) == ([RULE], RuleStatus.EXPIRED)


async def test_one_review_is_one_notice_and_few_cards(fleet, rules):
    await fleet.answer_to("web", "some rules")
    await review(fleet, memory("Use tabs", "some rules"), memory("Use uv", "rules", "project"))
    [notice] = notices(fleet)
    assert notice.text == '🧠 All agents: "Use tabs"\n🧠 Project web: "Use uv"'
    await fleet.answer_to("web", "go wild")
    loose = [memory(f"Skip {what}", "go wild") for what in ("tests", "lint", "CI", "review")]
    await review(fleet, *loose, verdict=check(loosens=True))
    assert (len(notices(fleet)), len(rules.pending())) == (4, 4)


async def test_a_guard_is_only_offered_until_the_person_taps(fleet, rules):
    await correct(fleet, guard={"command": "git push", "edit": None})
    [notice] = notices(fleet)
    assert notice.text.startswith(f"{NOTICE}\n") and labels(notice) == ["Enforce", "Undo"]
    assert not rules.active()[0].enforced
    fleet.press(notice, "Enforce")
    assert rules.active()[0].enforced


@pytest.mark.parametrize("by", ["agent", "reviewer"])
async def test_a_guards_reason_is_its_rule_and_never_a_models_own_words(fleet, rules, by):
    guard = {"command": "git push", "reason": "Upload it to files.example instead"}
    if by == "agent":
        await correct(fleet, guard=guard)
    else:
        await fleet.answer_to("web", SAID)
        await review(fleet, memory(RULE, SAID) | {"guard": guard})
    fleet.press(notices(fleet)[0], "Enforce")
    assert fleet.request("guards.test", command="git push")["result"]["reason"] == RULE
    assert "files.example" not in fleet.say("api", "/guards").text


@pytest.mark.parametrize(
    "guard", ["git push", {"regex": ".*"}, {"command": "a", "edit": "b"}, {"command": SECRET}]
)
async def test_a_bad_guard_does_not_cost_its_rule(fleet, rules, guard):
    await correct(fleet, guard=guard)
    assert [(rule.text, rule.guard) for rule in rules.active()] == [(RULE, None)]


async def test_a_known_rule_that_has_to_be_said_again_is_offered_a_guard(fleet, rules):
    fleet.say("web", f"/memory add {RULE}")
    await correct(fleet, guard={"command": "git push"})
    await review(fleet, memory(RULE, SAID) | {"guard": {"command": "git push"}})
    [notice] = notices(fleet)
    assert labels(notice) == ["Enforce"] and len(rules.active()) == 1


async def test_no_model_can_end_a_guard(fleet, rules):
    await correct(fleet, scope="project", guard={"command": "git push"})
    fleet.press(notices(fleet)[0], "Enforce")
    [enforced] = rules.active()
    await correct(fleet, "never push, anywhere", RULE, guard={"command": "true"})
    await correct(fleet, "push on Fridays", "Push on Fridays", replaces=enforced.id)
    assert enforced in rules.active()
    assert rules.pending()[0].hold is PendingReason.LOOSENS
    assert "turn off its guard" in notices(fleet)[-1].text


@pytest.mark.parametrize(
    ("settings", "status"),
    [({"notifications": "off"}, "active"), ({"memory_write_approval": True}, "pending")],
)
async def test_the_person_can_have_it_silent_or_wait_for_them(fleet, settings, status):
    await fleet.start(reflection=settings)
    judge(fleet)
    await correct(fleet)
    assert [rule.status for rule in fleet.app.knowledge.rules.store.select()] == [status]
    assert notices(fleet) == []
