import json

import pytest

from agend.errors import UserError
from memory.rules.briefing import WITHDRAWN
from memory.scopes import Scope, ScopeKey
from tests.support.memory_fleet import SECRET


def active(fleet):
    return {rule.text: rule for rule in fleet.app.knowledge.rules.active()}


@pytest.mark.parametrize(
    ("typed", "scope", "text"),
    [
        ("專案 用 pnpm", "project", "用 pnpm"),
        ("Agent：先暖快取", "agent", "先暖快取"),
        ("專案文件用中文寫", "user", "專案文件用中文寫"),
        ("Project files go in src", "user", "Project files go in src"),
    ],
)
def test_a_scope_is_told_from_the_rules_first_word_and_the_rule_is_echoed(
    fleet, typed, scope, text
):
    fleet.configure(locale="zh-TW")
    assert fleet.say("web", f"/memory add {typed}").text.endswith(f"\n{text}")
    assert active(fleet)[text].scope_key.scope == scope


def test_scopes_and_ids_may_be_typed_on_a_chinese_keyboard(fleet):
    fleet.configure(locale="zh-TW")
    rules = fleet.app.knowledge.rules
    one, two = (rules.add(ScopeKey(Scope.USER), text).rule.id for text in ("用 pnpm", "用 tab"))
    fleet.say("web", f"/memory move {one} 專案")
    assert rules.find(one).scope_key.scope is Scope.PROJECT
    fleet.say("web", f"/memory forget {one}，{two}")
    assert rules.active() == []


def test_a_project_goes_by_its_folders_name_unless_another_has_the_same(fleet):
    for path in ("/srv/blog", "/srv/old/shop", "/srv/new/shop"):
        fleet.request("memory.add", text="Use pnpm", project=path)
    headings = [
        line for line in fleet.say("general", "/memory").text.split("\n") if "Project" in line
    ]
    assert headings == ["Project blog", "Project /srv/new/shop", "Project /srv/old/shop"]


async def test_a_rule_is_told_once_to_those_in_its_scope_and_withdrawn_by_undo(fleet):
    async def told(agent):
        await fleet.answer_to(agent, "Hello")
        return fleet.prompts()[-1].context

    await fleet.start()
    saved = fleet.say("web", "/memory add Use pnpm")
    fleet.say("web", "/memory add agent Warm the cache")
    first = await told("api")
    assert "Use pnpm" in first and "cache" not in first
    await fleet.restart()
    assert "Use pnpm" not in await told("api")
    assert fleet.press(saved, "Undo") == "Undone."
    assert f"{WITHDRAWN}\n- Use pnpm" in await told("api")


def test_rules_are_managed_from_chat(fleet):
    fleet.say("web", "/memory add project Use npm")
    rule = active(fleet)["Use npm"].id
    for where, said, heard in [
        ("api", f"forget {rule}", "Nothing here has the id"),
        ("web", "add", "The rule is empty"),
        ("web", "add project use NPM.", f"Already known, as {rule}"),
        ("web", "forgot", "/memory pending"),
        ("web", f"edit {rule} Use pnpm", "now reads: Use pnpm"),
        ("web", f"move {rule} everywhere", "Say where to"),
        ("general", f"move {rule} agent", "Agent web"),
        ("web", f"move {rule} user", "All agents"),
        ("api", f"forget {rule.upper()}", "Forgot"),
        ("web", "undo", f"{rule} · active · Use pnpm"),
        ("general", f"show {rule}", "From web"),
        ("web", "approve", "No rules are waiting"),
    ]:
        assert heard in fleet.say(where, f"/memory {said}").text


def test_a_long_list_is_redrawn_page_by_page(fleet):
    bullets = "".join(f"- Rule number {number}\n" for number in range(25))
    assert "Imported 25" in fleet.request("memory.import", markdown=f"## user\n{bullets}")
    first = fleet.say("web", "/memory")
    fleet.press(first, "Next ›")
    second = fleet.posted[-1]
    assert second.key == first.key and "2/2" in second.text and "number 24" in second.text


def test_the_command_line_hears_of_a_bad_file_and_of_a_project_that_nobody_reads(fleet):
    with pytest.raises(UserError, match="Line 3"):
        fleet.request("memory.import", markdown="## user\n- Fine\noops")
    assert "No agent reads" in fleet.request("memory.add", text="Use pnpm", project="shpo")
    assert "Use pnpm" in fleet.request("memory.export")
    assert fleet.request("memory.list", agent="web")["rules"] == []


async def test_a_larger_budget_admits_a_rule_that_waited_for_room(fleet):
    await fleet.start(reflection={"enabled": False, "memory_budget": 10})
    fleet.say("web", "/memory add Use pnpm")
    assert "full" in fleet.say("web", "/memory add Use tabs").text
    fleet.configure(reflection={"enabled": False, "memory_budget": 100})
    assert list(active(fleet)) == ["Use pnpm", "Use tabs"]


async def test_a_decision_waits_for_the_person_and_stays_in_its_project(fleet):
    posted = json.loads((await fleet.call("api", "post_decision", content="Use spaces")).text)
    assert "Rules waiting: 1" in fleet.say("api", "/status").text and not active(fleet)
    assert "Saved" in fleet.press(fleet.say("api", "/memory pending"), "Approve")
    listed = json.loads((await fleet.call("api", "list_decisions")).text)
    assert listed == [posted | {"status": "in force"}]
    assert (await fleet.call("web", "list_decisions")).text == "[]"


async def test_a_decision_that_cannot_be_a_rule_is_refused(fleet):
    assert "400" in await fleet.refusal("api", "post_decision", content="long " * 100)
    assert "secret" in await fleet.refusal("api", "post_decision", content=f"Log in with {SECRET}")
    assert "m999" in await fleet.refusal("api", "post_decision", content="Tabs", supersedes="m999")
