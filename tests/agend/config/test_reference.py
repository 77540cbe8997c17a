"""The schema, the example and the manual say what the models say."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from jsonschema import Draft202012Validator

from agend import config
from agend.cli import cli
from agend.config import schema
from agend.config.document import parse
from agend.config.layout import NO_EFFECT

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "fleet.yaml"
SCHEMA = json.loads(schema.SCHEMA_FILE.read_text())


def schema_errors(text):
    data = json.loads(json.dumps(parse(EXAMPLE, text).data))
    return list(Draft202012Validator(SCHEMA).iter_errors(data))


def keys_in_code_spans(page):
    spans = re.findall(r"`([\w.]+)`", (ROOT / "docs" / page).read_text())
    return {key for span in spans for key in span.split(".")}


def test_the_schema_is_current():
    assert schema.SCHEMA_FILE.read_text() == schema.generate(), "python -m agend.config.schema"


@pytest.mark.parametrize("text", ["defaults: {efort: low}", "instances: {a: {tool_set: workr}}"])
def test_the_schema_catches_mistakes(text):
    assert schema_errors(text)


def test_the_schema_accepts_an_existing_fleet():
    assert schema_errors(Path(__file__).with_name("grown_fleet.yaml").read_text("utf-8")) == []


def test_the_example_lacks_only_its_ids(home):
    example = config.load(EXAMPLE, home)
    assert schema_errors(EXAMPLE.read_text()) == []
    assert example.channel.group_id is None
    assert [text.split(": ")[1] for text in example.warnings] == [
        "channel.group_id",
        "channel.access.allowed_users",
    ]
    assert example.instances["general"].reflection == config.Reflection()
    assert example.reviewers["knowledge-reflector"].backend == "codex"


def test_every_key_is_in_the_manual():
    keys = {
        key
        for model in (SCHEMA, *SCHEMA["$defs"].values())
        for key, value in model.get("properties", {}).items()
        if not value.get("deprecated")
    }
    assert keys - keys_in_code_spans("configuration.md") == set()


def test_every_key_without_effect_is_in_the_guide_to_moving():
    keys = {key for reasons in NO_EFFECT.values() for key in reasons}
    assert keys - keys_in_code_spans("moving-from-agend.md") == set()


def test_the_manuals_examples_load_without_a_warning(load):
    page = (ROOT / "docs/configuration.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert {load(example).warnings for example in examples} == {()}


def test_validate_prints_the_lines_that_restore_the_earlier_defaults(home, load):
    load("instances: {a: {tool_progress: verbose, kiro_ui: tui}}")
    home.env_file.write_text("KEY=abc  # mine")
    result = CliRunner().invoke(cli, ["validate"], env={"AGEND_HOME": str(home.root)})
    assert result.exit_code == 0
    assert "instances.a.kiro_ui: has no effect" in result.output
    assert "KEY has ` #` in its value" in result.output
    lines = [line[2:] for line in result.output.splitlines() if line.startswith("  ")]
    assert lines == ["defaults:", "  permissions: full", "  auto_pause_after: 0"]
    assert load("\n".join([*lines, "instances: {a: }"])).changed_defaults == ("tool_progress",)


def test_validate_finds_a_file_that_was_started_from_elsewhere(home):
    home.create()
    home.remember_config(EXAMPLE)
    result = CliRunner().invoke(cli, ["validate"], env={"AGEND_HOME": str(home.root)})
    assert f"{EXAMPLE.resolve()} is valid" in result.output
