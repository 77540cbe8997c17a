"""Both languages can say everything that the source asks for."""

import ast
import fnmatch
import re
from string import Formatter

import jinja2
import pytest
from jinja2.nodes import Call, Const, Name

from agend.locales import LOCALES, catalogue
from tests.support.clis import PROJECT

SOURCE = PROJECT / "agend"


def placeholders(locale):
    return {
        f"{path.stem}.{name}": {field for _, field, _, _ in Formatter().parse(text) if field}
        for path in (SOURCE / "locales" / locale).glob("*.toml")
        for name, text in catalogue(locale, path.stem).items()
    }


ENGLISH = placeholders("en")
AREAS = "|".join({key.partition(".")[0] for key in ENGLISH})
FILE_NAME = re.compile(r".*\.(yaml|md|json)")


@pytest.fixture(scope="module")
def nodes():
    trees = (ast.parse(path.read_text()) for path in SOURCE.rglob("*.py"))
    return [node for tree in trees for node in ast.walk(tree)]


def as_pattern(node):
    """A string, with `*` for each hole of an f-string."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)


def is_key_definition(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func).startswith("Key[")


@pytest.mark.parametrize("locale", sorted(set(LOCALES) - {"en"}))
def test_a_locale_has_the_keys_and_placeholders_of_english(locale):
    assert placeholders(locale) == ENGLISH


def test_every_key_in_the_source_exists(nodes, fleet):
    # Buttons and requests are named like keys.
    known = [*ENGLISH, *fleet.app.commands.presses, *fleet.app.server.requests]
    heads = {node.values[0] for node in nodes if isinstance(node, ast.JoinedStr) and node.values}
    # So are stored values.
    stored = {key for node in nodes if is_key_definition(node) for key in node.args}
    strings = {as_pattern(node) for node in set(nodes) - heads - stored}
    keys = {s for s in strings if re.fullmatch(rf"({AREAS})\.[\w*]+", s) and not FILE_NAME.match(s)}

    assert len(keys) > len(ENGLISH) / 2
    assert {key for key in keys if not fnmatch.filter(known, key)} == set()


def test_every_call_in_a_template_names_a_key_and_gives_its_placeholders():
    templates = (jinja2.Environment().parse(path.read_text()) for path in SOURCE.rglob("*.html"))
    calls = [
        (call.args[0].value, {keyword.key for keyword in call.kwargs})
        for template in templates
        for call in template.find_all(Call)
        if call.node == Name("text", "load") and isinstance(call.args[0], Const)
    ]
    assert len(calls) > 100
    assert [key for key, given in calls if ENGLISH.get(key, {"?"}) - given] == []


def test_every_call_names_a_key_and_gives_its_placeholders(nodes):
    calls = [
        (node.args[0].value, {keyword.arg for keyword in node.keywords})
        for node in nodes
        if isinstance(node, ast.Call)
        and re.search(r"(^|\.)_?text$", ast.unparse(node.func))
        and node.args
        and isinstance(node.args[0], ast.Constant)
    ]
    assert len(calls) > len(ENGLISH) / 4
    assert [key for key, _ in calls if key not in ENGLISH] == []
    assert [key for key, given in calls if None not in given and ENGLISH[key] - given] == []
