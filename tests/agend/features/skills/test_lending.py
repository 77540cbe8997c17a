from tests.support.skills import write_skill


async def lent_to(fleet, agent, own=frozenset()):
    await fleet.answer_to(agent, "Hi")
    spec = fleet.app.agents[agent].cli.spec
    await spec.skills.refresh(own)
    return sorted(entry.name for entry in spec.skills.skills.iterdir())


async def test_an_agent_is_lent_only_its_own_project_s_skills_and_everyone_s(fleet):
    await fleet.start()
    directory = fleet.app.agents["web"].configured.working_directory
    write_skill(directory / ".agents/skills", "ours")
    write_skill(fleet.home.skills, "shared")
    write_skill(fleet.home.skills, "by-hand", extra="disable-model-invocation: true\n")
    assert await lent_to(fleet, "web") == ["ours", "shared"]
    assert await lent_to(fleet, "api") == ["shared"]
    assert await lent_to(fleet, "web", frozenset([".agents/skills"])) == ["shared"]
