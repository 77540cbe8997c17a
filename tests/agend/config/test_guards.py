import pytest


@pytest.mark.parametrize(
    ("guard", "problem"),
    [
        (
            "{command: git push, acton: ask}",
            "[1].acton: is not a key of a guard. Did you mean `act",
        ),
        ("{command: git push, action: warn}", "[1].action: must be 'deny' or 'ask'."),
        ("{command: git push, edit: db/**}", "[1]: a guard needs exactly one of"),
        ("{reason: Because}", "[1]: a guard needs exactly one of"),
        ("{finish: true}", "[1]: finish needs `unless: tests_passed`."),
        ("{command: [git, push]}", "[1].command: must be text."),
        ("git push", "[1]: each guard is an item of a list, such as `- command: git push`."),
    ],
)
def test_a_wrong_guard_is_an_error_that_names_its_line(refusal, guard, problem):
    guards = f"    guards:\n      - command: ls\n      - {guard}\n"
    assert refusal(f"#\ndefaults:\n{guards}").startswith(f"5: defaults.guards{problem}")
    assert refusal(f"instances:\n  web:\n{guards}").startswith(f"5: instances.web.guards{problem}")


def test_a_guard_without_its_dash_is_an_error(refusal):
    assert "`- command: git push`" in refusal("defaults: {guards: {command: git push}}")


def test_only_guards_that_the_backend_cannot_enforce_bring_a_warning(load):
    config = load("""
        defaults: {guards: [{finish: true, unless: tests_passed}]}
        instances:
          a: {backend: kiro-cli}
          b: {backend: kiro-cli, guards: [{command: git push}]}
          c: {backend: codex, guards: [{command: git push}]}
    """)
    [warning] = config.warnings
    assert "instances.b: has guards, but Kiro cannot enforce them" in warning
