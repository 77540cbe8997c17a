"""The Knowledge page, with its buttons pressed as its script would."""

from dataclasses import replace
from uuid import uuid4

import pytest

from adapters.events import Category
from agend.messaging.history import History
from agend.services.guards import stops
from memory.guards.guard import Guard
from memory.journal import EntryKind
from memory.proposals import Proposal, ProposalKind
from memory.provenance import Evidence
from memory.rules.consolidation import Merge
from memory.rules.store import PendingReason, Rule
from memory.scopes import EVERYONE, Scope, ScopeKey
from memory.skills.bundle import version_of
from tests.support.guards import ASK_RESET, FINISH, NO_PUSH, add_rule, begin, turn
from tests.support.knowledge import texts
from tests.support.memory_backend import Gate, Run, UseTool
from tests.support.memory_fleet import SECRET
from tests.support.skills import skill_text, write_skill

UPDATE = "A skill update from your recent work"
WAITING = "knowledge?tab=waiting"


@pytest.fixture
def rules(fleet, console):
    return fleet.app.knowledge.rules


def learn(rules, text, scope_key=EVERYONE, *, hold=None, quote="", **fields):
    evidence = Evidence("web", quote, EntryKind.USER)
    return rules.take(Rule(scope_key, text, True, evidence, **fields), [scope_key], hold).rule


def propose(fleet, kind, name, change, **fields):
    target = str(fleet.home.wiki) if kind == "wiki" else ""
    draft = Proposal(ProposalKind(kind), EVERYONE, name, change, "Why", target=target, **fields)
    return fleet.app.knowledge.offer(replace(draft, evidence=Evidence("web")))


def boxes(page):
    return [it["value"] for _, it, _ in page.elements if it.get("form") == "selected"]


def lines(page, kind):
    """Of its diffs."""
    pairs = zip(page.elements, page.elements[2:], strict=False)
    return ["".join(code[2]) for row, code in pairs if row[:2] == ("div", {"class": kind})]


async def click(console, page, label, *args):
    """Returns the toast and the reply in the tray."""
    [button], tray = page.buttons(label), uuid4().hex
    toast = await console.click(button, *args, tray=tray) or ""
    replies = History(console.fleet.db).replies_on(f"web/{tray}", 100, 10)
    return toast + "".join(reply.message.text for reply in replies)


async def test_rules_are_filtered_by_words_agent_and_kind(console, rules):
    learn(rules, "Use pnpm", quote="no, PNPM please")
    learn(rules, "Warm the cache", ScopeKey(Scope.AGENT, "api"))
    learn(rules, "Never push", guard=Guard(command="git push"))
    found = {
        "": ["Use pnpm", "Warm the cache", "Never push"],
        "q=please+pnpm": ["Use pnpm"],
        "q=agent+api": ["Warm the cache"],
        "agent=web": ["Use pnpm", "Never push"],
        "only=enforceable": ["Never push"],
        "only=enforced": [],
    }
    for query, wanted in found.items():
        words = await console.text(f"knowledge?{query}")
        assert [one for one in found[""] if one in words] == wanted, query
        assert ("Nothing matches" in words) == (not wanted)
    assert "no, PNPM please" in await console.text("knowledge")


async def test_a_wrong_address_says_what_is_wrong(console):
    for query, said in {
        "tab=x": "unknown tab",
        "only=wiki": "unknown only",
        "agent=x": "x",
    }.items():
        response = await console.http.get(f"knowledge?{query}")
        assert response.status_code == 404 and said in response.text
    assert "no longer on record" in await console.text("knowledge?rule=mzzzz&page=²")


async def test_a_long_list_has_pages(fleet, console, rules):
    for number in range(51):
        learn(rules, f"Rule {number}.", hold=PendingReason.APPROVAL)
    assert len(boxes(await console.page(WAITING))) == 50
    last = await console.page(f"{WAITING}&page=9")
    assert len(boxes(last)) == 1 and "Rule 50." in last.text and "‹ Previous" in last.text


async def test_new_words_stay_text_and_a_secret_is_refused(fleet, console, rules):
    address = f"knowledge?rule={learn(rules, 'Use npm', quote='<i>npm</i>').id}"
    await click(console, await console.page(address), "Save", "/cancel\n<img src=x> `a` m@b")
    assert texts(rules.active()) == ["/cancel <img src=x> `a` m@b"]
    page = await console.page(address)
    assert "<img src=x>" in page.text and "<i>npm</i>" in page.text

    assert "seems to hold a secret" in await click(console, page, "Save", f"Use {SECRET}")
    assert SECRET not in fleet.dump()


async def test_nothing_is_done_to_a_rule_that_changed_since_it_was_shown(console, rules):
    rule = learn(rules, "Use npm")
    page = await console.page(f"knowledge?rule={rule.id}")
    rules.edit(rule, "Use pnpm")
    for label, *args in (["Save", "Use yarn"], ["Move", "agent web"], ["Forget"]):
        assert "“Use pnpm” has changed since" in await click(console, page, label, *args)
    assert [(one.text, one.scope_key) for one in rules.active()] == [("Use pnpm", EVERYONE)]


async def test_every_scope_on_offer_is_where_the_rule_lands(fleet, console, rules):
    folders = {"web": fleet.root / "a/shop", "Web": fleet.root / "b/shop"}
    for folder in folders.values():
        folder.mkdir(parents=True)
    agents = {name: {"working_directory": str(folder)} for name, folder in folders.items()}
    channel = {"group_id": -1, "access": {"allowed_users": [1, 2]}}
    fleet.configure(agents | {"api": {"memory_project": "shop"}}, {"channel": channel})
    start = ScopeKey(Scope.AGENT, "gone")
    rule = learn(rules, "Use pnpm", start)
    page, landed = await console.page(f"knowledge?rule={rule.id}"), {}
    first = next(n for n, one in enumerate(page.elements) if one[0] == "optgroup")

    for _, option, label in (one for one in page.elements[first:] if one[0] == "option"):
        assert "Moved to" in await click(console, page, "Move", option["value"])
        landed["".join(label)] = rules.store.get(rule.id).scope_key
        rules.move(rule, start)

    assert landed == {
        "All agents": EVERYONE,
        "1's turns": ScopeKey(Scope.USER, "1"),
        "Project general": ScopeKey(Scope.PROJECT, str(fleet.home.root / "general")),
        "Project shop": ScopeKey(Scope.PROJECT, "shop"),
        **{f"Project {one}": ScopeKey(Scope.PROJECT, str(one)) for one in folders.values()},
        **{f"Agent {name}": ScopeKey(Scope.AGENT, name) for name in fleet.app.agents},
    }


async def test_a_rule_and_a_guard_are_added_for_everyone(console, rules):
    await click(console, await console.page("knowledge"), "Add", "agent: names are short")
    await click(console, await console.page("knowledge?tab=guards"), "Add", "git push")
    assert [(one.text, one.scope_key, one.enforced) for one in rules.active()] == [
        ("agent: names are short", EVERYONE, False),
        ("Do not run `git push`.", EVERYONE, True),
    ]


async def test_several_rules_are_forgotten_at_once(console, rules):
    for text in ("One", "Two", "Three"):
        learn(rules, text)
    page = await console.page("knowledge")
    said = await click(console, page, "Forget these", *boxes(page)[:2])
    assert said == "Forgot: One\nForgot: Two" and texts(rules.active()) == ["Three"]


async def test_enforcing_shows_the_past_retires_the_notice_and_keeps_what_is_stopped(
    fleet, console, rules
):
    fleet.app.journal.append(
        "api", EntryKind.TOOL_CALL, "Bash: git push -f", call_id="1", category=Category.COMMAND
    )
    said = {"text": "Never push", "quote": "Never push", "scope": "user"}
    await fleet.turn(
        "web", "Never push", UseTool("remember", **said, guard={"command": "git push"})
    )
    fleet.press(await fleet.expect("web", "Remember this?"), "Yes")
    notice, address = fleet.posted[-1], f"knowledge?rule={rules.active()[0].id}"
    page = await console.page(address)
    assert "It would have stopped 1 of 1 command." in page.text and "git push -f" in page.text

    assert await click(console, page, "Enforce") == "🛡 Enforced: stops “git push”."
    assert fleet.footers[notice.key] == "🛡 Enforced: stops “git push”."
    assert await turn(fleet, Run(f"git push https://{SECRET}@host"), agent="api") == [False]
    page = await console.page(address)
    assert "api · Stopped git push https://[redacted]@host" in page.text
    assert SECRET not in fleet.dump()

    await click(console, page, "Turn off")
    assert await turn(fleet, Run("git push")) == [True]


async def test_guards_from_the_file_show_each_outcome_and_keep_only_the_latest(
    fleet, console, monkeypatch
):
    monkeypatch.setattr(stops, "MOST_STOPS", 2)
    fleet.configure(guards=[NO_PUSH, ASK_RESET, FINISH])
    await turn(fleet, *(Run(f"git push {name * 400}") for name in "abc"))
    for label in ("Allow once", "Deny"):
        earlier = len(fleet.posted)
        begin(fleet, Run("git reset --hard"))
        fleet.press((await fleet.until(lambda n=earlier: fleet.posted[n:]))[0], label)
        await fleet.idle()
    await turn(fleet, Run(writes="app.py"), "Fixed.")

    page = await console.page("knowledge?tab=guards")
    assert "web · Sent back to test" in page.text
    assert "fleet.yaml · fired 3×" in page.text and not page.buttons("Turn off")
    assert [name * 100 in page.text for name in "abc"] == [False, True, True]
    assert "c" * 300 not in page.text
    assert page.text.index("Asked, not allowed") < page.text.index("Asked, allowed")


async def test_only_the_guards_that_acted_last_keep_their_calls(fleet, monkeypatch):
    monkeypatch.setattr(stops, "MOST_GUARDS", 2)
    await fleet.start()
    guarded = [add_rule(fleet, f"No {name}", command=name) for name in ("rm", "mv", "cp")]
    await turn(fleet, Run("rm a"), Run("mv a b"), Run("rm b"), Run("cp a b"))
    assert [len(fleet.app.guards.stops(rule.id)) for rule in guarded] == [2, 0, 1]


async def test_all_kinds_are_decided_at_once_except_what_has_changed(fleet, console, rules):
    edited, _ = (learn(rules, text, hold=PendingReason.LOOSENS) for text in ("Push", "Merge"))
    propose(fleet, "wiki", "Ports", "The shop is on 8080.")
    propose(fleet, "skill", "deploy", "Tag first")
    offer, page = await fleet.expect("web", "New skill"), await console.page(WAITING)
    rules.edit(edited, "Push with force")

    said = await click(console, page, "Approve these", *boxes(page))

    assert "“Push with force” has changed since" in said and "Saved: Merge" in said
    assert (texts(rules.active()), texts(rules.pending())) == (["Merge"], ["Push with force"])
    assert "8080" in (fleet.home.wiki / "ports.md").read_text()
    assert fleet.footers[offer.key] == "Approved."
    await fleet.until(lambda: fleet.prompts(UPDATE))


async def test_what_was_decided_in_chat_cannot_be_decided_again(fleet, console):
    propose(fleet, "skill", "deploy", "Tag first")
    page = await console.page(WAITING)
    fleet.press(await fleet.expect("web", "New skill"), "Reject")
    assert "has changed since" in await click(console, page, "Approve")
    assert "Nothing waits for you" in await console.text(WAITING) and not fleet.prompts()


async def test_a_conflict_is_asked_once_and_about_the_words_that_were_shown(console, rules):
    older = learn(rules, "Use npm")
    learn(rules, "Use pnpm", hold=PendingReason.CONFLICT, replaces=older.id)
    page = await console.page(WAITING)
    assert len(boxes(page)) == 1 and "Use npm Use pnpm" in page.text
    rules.edit(older, "Use npm, and never touch the lock file")
    assert "has changed since" in await click(console, page, "Approve")

    await click(console, await console.page(WAITING), "Approve")
    assert texts(rules.active()) == ["Use pnpm"]


async def test_a_full_scope_is_approved_only_with_the_plan_that_was_shown(fleet, console, rules):
    fleet.configure(reflection={"enabled": False, "memory_budget": 20})
    both = [learn(rules, text) for text in ("Indent with tabs", "Use no spaces")]
    page = await console.page(WAITING)
    assert "No consolidation is ready" in page.text and not page.buttons("Approve")

    def plan(text):
        [full] = fleet.app.knowledge.waiting()
        fleet.app.knowledge.consolidation.attach(full, both, [Merge([r.id for r in both], text)])

    plan("Tabs only")
    page = await console.page(WAITING)
    assert "Indent with tabs Use no spaces Tabs only" in page.text
    plan("Spaces only")
    assert "has changed since" in await click(console, page, "Approve")
    await click(console, await console.page(WAITING), "Approve")
    assert texts(rules.active()) == ["Spaces only"]


async def test_a_wiki_page_is_shown_as_the_lines_that_approval_adds(fleet, console):
    fleet.home.wiki.mkdir(exist_ok=True)
    file, before = fleet.home.wiki / "ports.md", f"# Ports\n\nKey: {SECRET}\n"
    file.write_text(before)
    propose(fleet, "wiki", "Ports", "<b>8080</b>\n-- the shop")
    page = await console.page(WAITING)
    await click(console, page, "Approve")
    added = "".join(f"{line[1:]}\n" for line in lines(page, "add"))
    assert file.read_text() == before + added and "<b>8080</b>" in added
    assert SECRET not in page.html


async def test_a_wiki_page_that_cannot_be_read_says_so(fleet, console):
    (fleet.home.wiki / "ports.md").mkdir(parents=True)
    propose(fleet, "wiki", "Ports", "8080")
    assert "is too large or is not Unicode text" in await console.text(WAITING)


async def test_a_skill_is_a_request_then_a_draft_and_then_a_change_to_roll_back(fleet, console):
    main, writing = write_skill(fleet.home.skills, "deploy", "Ship."), Gate()
    [skill] = fleet.app.skills.skills_of(fleet.agent("web"))
    propose(fleet, "skill", "deploy", "Tag first", base_version=version_of(skill.location.read()))
    page = await console.page(WAITING)
    assert all(one in page.text for one in ("Tag first", "no diff yet", "Ship."))
    assert not lines(page, "add")

    async def write(session):
        write_skill(next(fleet.home.drafts("web").iterdir()), "deploy", "Tag, then ship.")

    fleet.on(UPDATE, write, writing, "Checked.")
    await click(console, page, "Approve")
    await writing.reached.wait()
    page = await console.page("knowledge?tab=skills")
    assert "draft so far" in page.text and lines(page, "add") == ["+Tag, then ship."]

    writing.open()
    await fleet.expect("web", "Published skill")
    page = await console.page("knowledge?tab=skills")
    assert (lines(page, "del"), lines(page, "add")) == (["-Ship."], ["+Tag, then ship."])
    await click(console, page, "Roll back")
    await fleet.until(lambda: main.read_text() == skill_text("deploy", "Ship."))


async def test_a_whole_text_and_a_refused_draft_are_diffs(fleet, console):
    propose(fleet, "skill", "deploy", skill_text("deploy", "Tag."))
    page = await console.page(WAITING)
    assert lines(page, "add")[-1] == "+Tag." and "may change it" in page.text

    async def write(session):
        token = "ghp_" + "a1B2c3D4e5" * 4
        write_skill(next(fleet.home.drafts("web").iterdir()), "deploy", f"Use {token}")

    fleet.on(UPDATE, write, "Checked.")
    await click(console, page, "Approve")
    await fleet.expect("web", "was not updated")
    page = await console.page(WAITING)
    assert lines(page, "add")[-1] == "+Use [redacted]" and "not published" in page.text


async def test_counters_count_and_a_review_can_be_started(fleet, console):
    fleet.configure({"web": {}, "api": {"reflection": {"enabled": False}}})
    await fleet.turn("web", "Hello")
    page = await console.page("knowledge?tab=reviews")
    assert "Turns 1/10" in page.text and "Tool calls 0/10" in page.text
    assert "api Reflection is off" in page.text
    await click(console, page, "Review now")
    await fleet.until(lambda: fleet.script.queries)
