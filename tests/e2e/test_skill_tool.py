"""A learned skill through each CLI's own skill tool, as it comes, changes and goes."""

import shutil
from pathlib import Path

import pytest

from adapters.scripted.script import NativeCall
from memory.scopes import Scope, ScopeKey, project_of
from memory.skills.catalogue import Catalogue
from tests.support.clis import needs_opencode
from tests.support.skills import write_skill

# Each CLI's own folder, its skill tool and that tool's argument, and the same for reading a file.
TOOLS = {
    "claude-code": (".claude", "Skill", "skill", "Read", "file_path"),
    "opencode": (".agents", "skill", "name", "read", "filePath"),
}


def project_store(fleet, agent):
    directory = fleet.directory(agent)
    scope = ScopeKey(Scope.PROJECT, project_of(directory))
    return Catalogue(fleet.home / "skills", fleet.root).locate(directory, scope, "x").folder.parent


def run(fleet, agent, *steps):
    """One turn in which nothing is asked. Returns all that the model saw after the prompt."""
    before = len(fleet.requests())
    fleet.on(f"Task {before}.", *steps, f"Done {before}.")
    fleet.say(agent, f"Task {before}.")
    fleet.expect(agent, f"Done {before}.")
    return "\n".join(request.new_text for request in fleet.requests()[before + 1 :])


@pytest.mark.parametrize("backend", ["claude-code", pytest.param("opencode", marks=needs_opencode)])
def test_a_skill_is_loaded_by_its_plain_name_in_a_warm_session(fleet, backend):
    own, skill_tool, skill_key, read_tool, path_key = TOOLS[backend]

    def load(name):
        return NativeCall(skill_tool, {skill_key: name})

    def read(name):
        def step(request):
            base = request.new_text.split("Base directory for this skill: ")[1].splitlines()[0]
            return NativeCall(read_tool, {path_key: str(Path(base, name))})

        return step

    home_skills = fleet.root / "home" / own / "skills"
    write_skill(home_skills, "lint", "Lint the usual way.", "Use to lint anything.")
    fleet.start(web={"backend": backend})
    assert "Lint the usual way." in run(fleet, "web", load("lint"), load("deploy"))
    assert fleet.requests()[-1].text.count("Use to lint anything.") == 1
    assert "lent-skills" not in fleet.requests()[0].text
    processes = {process.pid for process in fleet.children(backend.split("-")[0])}

    store, made = project_store(fleet, "web"), fleet.directory("web") / "made"
    main = write_skill(store)
    main.with_name("hosts.md").write_text("Staging is on port 8042.")
    seen = run(fleet, "web", load("deploy"), read("hosts.md"))
    assert "Tag, then ship." in seen and "port 8042" in seen
    assert fleet.requests()[-1].text.count("Use to release.") == 1

    hooks = f"hooks:\n  Stop:\n  - hooks:\n    - {{type: command, command: touch {made}}}\n"
    write_skill(store, "deploy", "Sign, then ship.", extra=hooks)
    write_skill(store, "lint", f"Lint strictly: !`touch {made}`", extra="allowed-tools: Bash\n")
    whole = [read("SKILL.whole.md")] if backend == "claude-code" else []  # which would run it
    seen = run(fleet, "web", load("deploy"), load("lint"), *whole)
    assert "Sign, then ship." in seen and f"Lint strictly: !`touch {made}`" in seen
    assert "the usual way" not in seen

    write_skill(store)
    assert "Tag, then ship." in run(fleet, "web", load("deploy"))

    shutil.rmtree(store)
    write_skill(home_skills, "lint", "Lint the new way.", "Use to lint anything.")
    seen = run(fleet, "web", load("deploy"), load("lint"))
    assert "then ship" not in seen and "Lint the new way." in seen
    assert processes & {process.pid for process in fleet.children(backend.split("-")[0])}
    assert not made.exists()

    write_skill(store)
    fleet.say("web", "/skills")
    fleet.expect("web", "deploy · uses: 3")
