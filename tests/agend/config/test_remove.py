import pytest

from agend.config import ConfigError, remove_value

BEFORE = "# mine\ninstances:\n  api: {}  # stays\n"
AFTER = "\n  # next\n  z: {}\nteams: {}\n"


@pytest.mark.parametrize(
    ("written", "left"),
    [
        (f"{BEFORE}  web:  # goes\n    tags: [a,\n      b]  # goes\n{AFTER}", BEFORE + AFTER),
        (f"{BEFORE}  'web':\n    systemPrompt: |\n      a\n\n      b\n{AFTER}", BEFORE + AFTER),
        (f"{BEFORE}  web:\n{AFTER}", BEFORE + AFTER),
        (f"{BEFORE}  web:\n    model: x", BEFORE),
        ("instances:\n  web: {}\nteams: {}\n", "instances:\nteams: {}\n"),
        ("instances: {web: {model: x}, api: {}}\n", "instances: {api: {}}\n"),
        ("instances: {api: {}, web: {}}\n", "instances: {api: {}, }\n"),
        ("instances: {api: {}}\n", "instances: {api: {}}\n"),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_one_agent_goes_and_the_rest_stays_as_written(tmp_path, written, left, encoding, line_end):
    path = tmp_path / "fleet.yaml"
    path.write_text(written, encoding, newline=line_end)
    remove_value(path, ("instances", "web"))
    assert path.read_bytes() == left.replace("\n", line_end).encode(encoding)


def test_an_agent_that_another_is_an_alias_of_is_refused(tmp_path):
    path, written = tmp_path / "fleet.yaml", "instances:\n  web: &w {model: x}\n  api: *w\n"
    path.write_text(written)
    with pytest.raises(ConfigError, match="anchors"):
        remove_value(path, ("instances", "web"))
    assert path.read_text() == written
