import asyncio
import subprocess

import pytest

from tests.support.memory_fleet import SECRET


@pytest.fixture(autouse=True)
def projects(fleet):
    instances = {"lead": {"permissions": "ask"}, "old": {"backend": "muse"}}
    (fleet.root / "work/my shop").mkdir(parents=True)
    fleet.configure(instances, top={"project_roots": [str(fleet.root / "work")]}, model="opus")


@pytest.fixture
async def running(fleet):
    await fleet.start()
    return fleet


def told(fleet):
    return [one.text for one in (*fleet.queued("lead"), *fleet.prompts())]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("", "Use /spawn"),
        ('new "my shop', "Use /spawn"),
        ("../up lead", "cannot be used"),
        ("LEAD lead", "is taken"),
        ("old lead", "is taken"),
        ("knowledge-reflector lead", "is taken"),
        ("new lead claude", "not a backend"),
        ("new ../home", "outside project_roots"),
        ("new link", "outside project_roots"),
        ("new ../agend/fleet.yaml", "cannot be used as a directory"),
    ],
)
def test_spawn_says_what_is_wrong(fleet, arguments, problem):
    (fleet.root / "work/link").symlink_to(fleet.root / "home")
    assert problem in fleet.say("lead", f"/spawn {arguments}").text


async def test_spawn_on_another_backend_does_not_inherit_the_model(running):
    await running.answer_to("lead", "/spawn 商店 “my shop” codex")
    settings = running.app.agents["商店"].settings
    assert settings.working_directory == running.root / "work/my shop"
    assert (settings.backend, settings.model) == ("codex", None)


async def test_spawn_asks_before_it_makes_a_folder(running):
    assert "does not exist yet" in running.say("lead", "/spawn new fresh").text
    assert not (running.root / "work/fresh").exists()
    running.press(running.posted[-1], "Create")
    await running.until(lambda: "new" in running.app.agents)
    assert (running.root / "work/fresh").is_dir()


async def test_an_agreed_agent_is_built_at_the_next_start(fleet):
    await fleet.call("lead", "create_instance", directory="../my shop", topic_name="shop")
    fleet.press(fleet.posted[-1], "Create")
    await fleet.restart()
    await fleet.until(lambda: told(fleet))
    assert fleet.app.agents["shop"].settings.permissions == "ask"


async def test_an_agent_cannot_ask_for_more_than_it_has(fleet):
    async def refusal(**arguments):
        return await fleet.refusal("lead", "create_instance", directory="../my shop", **arguments)

    assert "more than your own" in await refusal(permissions="workspace")
    assert "text itself" in await refusal(systemPrompt="Be kind, file:.env")
    assert "secret" in await refusal(description=f"Uses {SECRET}")
    assert "cannot name a branch" in await refusal(branch="--detach")
    assert "not the top of a git repository" in await refusal(branch="fix")
    assert fleet.posted == []

    await fleet.call("lead", "create_instance", directory="../my shop")
    assert "yet to answer" in await refusal()
    fleet.press(fleet.posted[-1], "Don't create")
    assert "declined" in told(fleet)[0]


async def test_a_worktree_that_git_refuses_is_reported_and_adds_no_agent(running):
    script = "git init -qb main; git commit -qm first --allow-empty"
    await asyncio.to_thread(
        subprocess.run, ["sh", "-c", script], cwd=running.root / "work/lead", env=running.env
    )
    before = running.home.config.read_text()
    await running.call("lead", "create_instance", directory=".", branch="main")
    running.press(running.posted[-1], "Create")
    await running.until(lambda: told(running))
    await running.expect("lead", "lead-main was not created")
    assert running.home.config.read_text() == before


async def test_a_half_saved_file_is_not_added_to(running):
    running.home.config.write_text("")
    card = running.say("lead", "/spawn new lead")
    assert "was not created" in (await running.answer_to_press(card, "Share the folder")).text
    assert running.home.config.read_text() == ""


async def test_an_agent_gets_a_worktree_and_no_more_than_its_caller_has_at_approval(fleet):
    script = "git init -qb main; git commit -qm first --allow-empty"
    await asyncio.to_thread(
        subprocess.run, ["sh", "-c", script], cwd=fleet.directory("lead"), env=fleet.env
    )
    await fleet.start({"lead": {"permissions": "full"}})
    wanted = {"branch": "fix/cart", "permissions": "full", "tags": "shop"}
    await fleet.call("lead", "create_instance", directory=".", **wanted)
    assert '"place": "lead"' in fleet.dump()  # the stored name
    fleet.configure({"lead": {"permissions": "workspace"}})
    fleet.press(fleet.posted[-1], "Create")
    await fleet.expect("lead", "lead-fix-cart is ready")
    settings = fleet.agent("lead-fix-cart").settings
    assert (settings.permissions, list(settings.tags)) == ("workspace", ["shop"])
    assert (settings.working_directory / ".git").is_file()
