import codecs

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from agend.config import ConfigError, edit, set_values

TOPIC = ("instances", "a", "topic_id")
UNTIDY = """\
# 艦隊 🚀
mine:   { keep: 'this',  too: off }
instances:
    a:     # first
      tags:
      - "one"
      systemPrompt: |
        text

    # second
    b: {model: "m"}
last: ~
"""


@pytest.fixture
def path(home):
    return home.config


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "instances:\n  a:\n    topic_id: 42\n"),
        ("# hi", "# hi\ninstances:\n  a:\n    topic_id: 42\n"),
        ("x:\n    y: 1", "x:\n    y: 1\ninstances:\n    a:\n        topic_id: 42\n"),
        ("instances: {}  # c\n", "instances:  # c\n  a:\n    topic_id: 42\n"),
        ("instances:\n  a:  # c\n  b:\n", "instances:\n  a:  # c\n    topic_id: 42\n  b:\n"),
        ("instances:\n  a:\n    topic_id:  7  # c\n", "instances:\n  a:\n    topic_id:  42  # c\n"),
        ("instances:\n  a:\n    topic_id:  # c\n", "instances:\n  a:\n    topic_id: 42  # c\n"),
        ("instances: {a: { x: 1, }}", "instances: {a: { x: 1, topic_id: 42, }}"),
        ("instances: {a}", "instances: {a: {topic_id: 42}}"),
        (
            "x: &x {y: 1}\ninstances: {a: *x}",
            "x: &x {y: 1}\ninstances: {a: {<<: *x, topic_id: 42}}",
        ),
        (
            "instances:\n  a: &a\n    x: 1\n  b:\n    <<: *a\n",
            "instances:\n  a: &a\n    x: 1\n    topic_id: 42\n"
            "  b:\n    <<: *a\n    topic_id: null\n",
        ),
        (UNTIDY, UNTIDY.replace("text\n", "text\n      topic_id: 42\n")),
    ],
)
def test_nothing_changes_but_the_value(path, before, after):
    path.write_text(before)
    set_values(path, {TOPIC: 42})
    assert path.read_text() == after


def test_a_number_steps_into_a_list(path):
    path.write_text(before := "channels:\n  - type: discord\n  - id: x\n    group_id: -1\nz: 1\n")
    set_values(path, {("channels", 1, "group_id"): -2, ("channels", 1, "mirror_topic_id"): 9})
    assert path.read_text() == before.replace("-1\n", "-2\n    mirror_topic_id: 9\n")
    with pytest.raises(ConfigError, match="no longer"):
        set_values(path, {("channels", 2, "group_id"): -2})


def test_a_replaced_string_keeps_its_quotes(path):
    path.write_text(UNTIDY)
    set_values(path, {("mine", "keep"): "it's", ("instances", "b", "model"): "n"})
    assert path.read_text() == UNTIDY.replace("'this'", "'it''s'").replace('"m"', '"n"')


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (b"", "utf-16-be"),
    ],
)
def test_the_encoding_and_line_ends_are_kept(path, mark, encoding):
    path.write_bytes(mark + "# 註\r\na: 1\r\n".encode(encoding))
    set_values(path, {("b",): 2})
    assert path.read_bytes() == mark + "# 註\r\na: 1\r\nb: 2\r\n".encode(encoding)


@pytest.mark.parametrize("text", ["1e3", "0o7", "09", "0x1F", "5.10", "null", "off"])
def test_text_that_some_yaml_reads_as_another_type_is_quoted(path, text):
    set_values(path, {("a",): text})
    assert path.read_text() in (f'a: "{text}"\n', f"a: '{text}'\n")


def test_a_new_block_follows_the_files_indentation_and_keeps_its_order(path):
    path.write_text("x:\n    y: 1\n")
    set_values(path, {("z",): {"b": "艦隊 🚀", "a": ["one"]}})
    assert path.read_text() == "x:\n    y: 1\nz:\n    b: 艦隊 🚀\n    a:\n        - one\n"


def test_an_edit_saved_meanwhile_survives(path, monkeypatch):
    path.write_text("a: 1\n")
    parse = edit.parse

    def parse_while_the_person_saves(*arguments):
        path.write_text("a: 1\nmine: 2\n")
        return parse(*arguments)

    monkeypatch.setattr(edit, "parse", parse_while_the_person_saves)
    set_values(path, {("b",): 3})
    assert path.read_text() == "a: 1\nmine: 2\nb: 3\n"


@pytest.mark.parametrize("text", ["instances: [", "instances: [a]", "instances: {a: 3}"])
def test_a_broken_file_is_left_alone(path, text):
    path.write_text(text)
    with pytest.raises(ConfigError, match=r"fleet.yaml:1"):
        set_values(path, {TOPIC: 42})
    assert path.read_text() == text


def test_any_text_stays_text_wherever_it_is_written(path):
    texts = st.text(max_size=8) | st.sampled_from(["a: b", "#", "1e3", "null", "*a", "x\ny: 1"])
    values = st.recursive(
        texts | st.integers(-9, 9) | st.booleans(),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
        max_leaves=3,
    )
    parents = st.sampled_from([(), ("mine",), ("instances", "a"), ("instances", "b")])

    @given(parents, texts | st.sampled_from(["tags", "systemPrompt", "model", "last"]), values)
    def check(parent, name, value):
        path.write_text(UNTIDY)
        set_values(path, {(*parent, name): value})
        expected = mapping = yaml.safe_load(UNTIDY)
        for part in parent:
            mapping = mapping[part]
        mapping[name] = value
        assert yaml.safe_load(path.read_text()) == expected

    check()
