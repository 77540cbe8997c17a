from adapters.events import Cause, Failure


async def test_a_lasting_failure_is_unhealthy_until_a_turn_completes(fleet):
    await fleet.start()
    fleet.on("first", Failure(Cause.NOT_LOGGED_IN))
    for text, healthy in (("first", False), ("second", True)):
        fleet.say("web", text)
        await fleet.idle()
        assert fleet.request("health")["instances"]["web"]["healthy"] is healthy


async def test_status_names_a_worktrees_branch_or_commit_without_running_git(fleet):
    fleet.sh("api", "git init -qb main && git commit -qm first --allow-empty")
    fleet.sh("api", f"git worktree add -qb 修正/cart {fleet.directory('web')}")
    commit = fleet.sh("api", "git switch -q --detach && git rev-parse --short HEAD")
    fleet.app.backends.env["PATH"] = "/nowhere"
    assert "🌿 修正/cart" in fleet.say("web", "/status").text.splitlines()
    assert f"🌿 No branch, at {commit}" in fleet.say("api", "/status").text


def test_status_shows_nothing_of_a_head_that_is_no_branch_or_commit(fleet):
    fleet.sh("web", "git init -q && echo something else > .git/HEAD")
    fleet.sh("api", f"git init -q && echo {'a' * 40} > key && ln -sf ../key .git/HEAD")
    assert not [name for name in ("web", "api") if "🌿" in fleet.say(name, "/status").text]
