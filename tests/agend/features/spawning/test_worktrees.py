"""Several agents in one repository: a worktree for each, and /retire."""

import pytest
import yaml

from tests.support.memory_backend import Gate
from tests.support.memory_fleet import labels
from tests.support.trees import shell


@pytest.fixture(autouse=True)
async def started(fleet):
    await fleet.start()
    fleet.sh("web", "git init -qb main; mkdir ui; echo .env > .gitignore; touch ui/a; git add .")
    fleet.sh("web", "git commit -qm first")


@pytest.fixture
async def worktree(fleet, started):
    await fleet.answer_to_press(spawn(fleet, "two", fleet.directory("web")), "Use a worktree")
    return fleet.directory("web-two")


def spawn(fleet, name, directory):
    return fleet.say("general", f'/spawn "{name}" {directory}')


def in_file(fleet):
    return list(yaml.safe_load(fleet.home.config.read_text())["instances"] or ())


async def retire(fleet, name, label="Retire"):
    card = await fleet.answer_to("general", f"/retire {name}")
    await fleet.answer_to_press(card, label)
    return card.text, fleet.shown("general")[-1].text


@pytest.mark.parametrize(
    ("name", "inner", "branch"), [("two", "", "two"), ("前 端.lock", "ui", "前-端-lock")]
)
async def test_a_second_agent_is_offered_its_own_worktree(fleet, name, inner, branch):
    card = spawn(fleet, name, fleet.directory("web") / inner)
    assert "web already works in" in card.text
    assert name not in fleet.app.agents
    await fleet.answer_to_press(card, "Use a worktree")
    assert fleet.agent(name).settings.working_directory == fleet.directory(f"web-{name}") / inner
    assert f"🌿 agend/{branch}" in fleet.say(name, "/status").text
    assert fleet.sh("web", "git branch --show-current; git status --porcelain") == "main"


async def test_without_a_commit_the_folder_can_only_be_shared(fleet):
    for script, reason in (("true", "not the top of a git"), ("git init -q", "no commit yet")):
        fleet.sh("api", script)
        card = spawn(fleet, "two", fleet.directory("api"))
        assert (reason in card.text, labels(card)) == (True, ["Share the folder", "Don't create"])
    await fleet.answer_to_press(card, "Share the folder")
    assert fleet.agent("two").settings.working_directory == fleet.directory("api")


async def test_a_folder_of_many_projects_is_no_reason_to_ask(fleet):
    assert spawn(fleet, "all", fleet.root / "work") is None
    await fleet.expect("general", "all is ready")


async def test_retiring_asks_first_and_removes_a_merged_worktree(fleet, worktree):
    shell(worktree, fleet.env, "touch b; git add .; git commit -qm b")
    fleet.sh("web", "git merge -q agend/two")
    fleet.press(await fleet.answer_to("two", "/retire"), "Cancel")
    fleet.on("long", gate := Gate())
    fleet.say("two", "long")
    await gate.reached.wait()

    card, report = await retire(fleet, "two")
    assert "is cancelled" in card
    assert "was removed" in report
    assert (in_file(fleet), list(fleet.app.agents)) == (["api", "web"],) * 2
    assert fleet.shown("two")[-1].closes_thread
    assert not worktree.exists()
    assert fleet.sh("web", "git branch; git worktree list | wc -l") == "* main\n1"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("echo x > ui/a", "uncommitted changes:\n• ui/a"),
        ("git config status.showUntrackedFiles no; touch 新", "uncommitted changes:\n• 新"),
        ("git commit -qm cart --allow-empty", "not merged:\n• cart"),
        ("git switch -q --detach; git commit -qm cart --allow-empty", "not merged:\n• cart"),
        (
            "git commit -qm cart --allow-empty; git update-ref refs/remotes/origin/agend/two HEAD",
            "not merged:\n• cart",
        ),
        ("git update-index --assume-unchanged ui/a; echo x > ui/a", "nowhere else:\n• ui/a"),
        ("touch .env", "ignored files that are nowhere else:\n• .env"),
    ],
)
async def test_a_worktree_with_anything_to_lose_stays(fleet, worktree, script, why):
    card = await fleet.answer_to("general", "/retire two")
    shell(worktree, fleet.env, script)  # after the card, which is the harder case
    await fleet.answer_to_press(card, "Retire")
    assert why in fleet.shown("general")[-1].text
    assert worktree.exists()
    assert "two" not in fleet.app.agents


async def test_ignored_files_go_only_when_the_person_has_seen_them(fleet, worktree):
    (worktree / ".env").touch()
    await retire(fleet, "two", "Retire, and delete those too")
    assert not worktree.exists()


async def test_a_folder_that_is_shared_or_not_its_own_stays(fleet, worktree):
    await fleet.answer_to_press(spawn(fleet, "three", worktree), "Share the folder")
    for name in ("two", "three", "web", "api"):
        assert "stays as it is" in (await retire(fleet, name))[1]
    assert worktree.exists()
    assert in_file(fleet) == list(fleet.app.agents) == []


async def test_a_restart_finishes_it_and_a_broken_file_stops_it(fleet, worktree):
    good = fleet.home.config.read_text()
    fleet.home.config.write_text(f"{good}\n\t: broken")
    assert "was not retired" in (await retire(fleet, "two"))[1]
    fleet.home.config.write_text(good)
    card = await fleet.answer_to("general", "/retire two")
    await fleet.stop()
    fleet.press(card, "Retire")
    await fleet.start()
    await fleet.expect("two", "was removed")


async def test_an_agent_of_the_same_name_goes_on_in_a_worktree_that_was_kept(fleet, worktree):
    (worktree / "draft").touch()
    await retire(fleet, "two")
    card = spawn(fleet, "two", fleet.directory("web"))
    assert "was kept" in card.text
    await fleet.answer_to_press(card, "Use a worktree")
    assert (fleet.agent("two").settings.working_directory / "draft").exists()
