from adapters.events import Category
from adapters.grants import Grant
from agend.messaging.people import Role
from tests.support.memory_backend import Gate
from tests.support.memory_fleet import SECRET


async def test_it_shows_the_level_of_this_agent_or_the_one_named(fleet):
    fleet.configure({"web": {"permissions": "ask"}, "api": {"allow_network": True}})
    assert fleet.say("web", "/permissions").text == (
        "🔐 web · permissions: ask\nAsks before edits and commands.\n\n"
        "Nothing is allowed “from now on”."
    )
    assert "may use the network" in fleet.say("general", "/permissions api").text
    assert "nobody" in fleet.say("general", "/permissions nobody").text


async def test_grants_are_listed_in_plain_words_and_a_tap_revokes_one_or_all(fleet):
    await fleet.start()
    grants = fleet.agent("web").grants
    for grant in (
        Grant(1, Category.COMMAND, f"deploy {SECRET}"),
        Grant(2, Category.EDIT, f"{fleet.directory('web')}/a.py"),
        Grant(3, Category.EDIT),
        Grant(4, Category.OTHER, "mcp__github__create_issue"),
        Grant(5, Category.COMMAND, "make", conversation="an earlier one"),
    ):
        grants.add(grant)
    shown = fleet.say("web", "/permissions")
    assert shown.text.endswith(
        "Allowed from now on:\n1. Run deploy [redacted]\n2. Change a.py\n"
        "3. Change any file in its directory\n4. Use create issue (github)"
    )

    assert "allowed_users" in fleet.press(shown, "Revoke 2: a.py", by=Role.GUEST)
    assert fleet.press(shown, "Revoke 2: a.py") == "Revoked. It asks again next time."
    assert [grant.key for grant in grants.in_force()] == [1, 3, 4]
    assert fleet.posted[-1].key == shown.key
    fleet.press(fleet.posted[-1], "Revoke all")
    assert grants.in_force() == [] and not fleet.posted[-1].buttons


async def test_a_cli_that_cannot_forget_is_restarted_and_its_turn_goes_on(fleet):
    async def cannot():
        return False

    await fleet.start()
    fleet.on("go", gate := Gate())
    fleet.say("web", "go")
    await gate.reached.wait()
    first = fleet.session("web")
    fleet.agent("web").grants.add(Grant(1, Category.WEB, "example.com", withdraw=cannot))

    fleet.press(fleet.say("web", "/permissions"), "Revoke 1: example.com")

    await fleet.expect("web", "OK")
    assert first.closed and fleet.session("web").id == first.id
