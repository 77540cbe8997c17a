import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agend import config
from agend.config.document import MAX_FILE_BYTES
from agend.config.layout import ChannelEntry, DefaultsEntry, FleetFile, keys_of
from agend.home import Home

TOKEN = "123456789:" + "Ab1" * 12
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20)
)


@pytest.mark.parametrize(
    ("text", "start", "remedy"),
    [
        ("instances:\n  a: {}\n  a: {}", "3: instances.a: appears twice", "line 2"),
        ("instances:\n\ta: {}", "2: is indented with a tab", "spaces"),
        ("instances:\n\u3000a: {}", "2: is indented with a no-break or full-width", "spaces"),
        ("channel:\n  id:\u00a0x\n  mode: topic", "2: has a no-break", "Retype"),
        ("channel:\n  id：x\n  mode: topic", "2: has a full-width colon", "ordinary"),
        ("```yaml\nchannel:\n```", "1: is a Markdown fence", "Delete"),
        ("channel:\n  type: ｔｅｌｅｇｒａｍ", "2: channel.type", "`telegram`?"),
        ("defaults:\n  model: a: b", "2: is not valid YAML", "quotes"),
        ("a: 1\nb: \x07", "2: holds a control character", "Delete"),
        ("a: 1\n---\nb: 2", "3: starts a second document", "---"),
        ("- a", "1: must hold", "instances:"),
        ("a: 1\nb: 中文".encode("big5"), "2: is not UTF-8", "Save"),
        ("a: &a [*a]", "1: a[0]: this alias has no anchor", "quotes"),
        ("a: !!python/name:os.system x", "1: a: `!` starts a YAML tag", "quotes"),
        ("instances: [a]", "1: instances: must hold", "key: value"),
        ("instances:\n  ../a: {}", "2: instances.../a: a name becomes", "Rename"),
        ('instances:\n  "a\\nb": {}', "2: 'instances.a\\nb': a name cannot", "Rename"),
        ("defaults:\n  effort: hard", "2: defaults.effort", "'high'"),
        ("defaults:\n  warm_cap: true", "2: defaults.warm_cap", "number"),
        ("defaults:\n  auto_pause_after: 5m", "2: defaults.auto_pause_after", "no unit"),
        ("defaults:\n  context:\n    compact_at: 160", "3: defaults.context.compact_at", "60%"),
        ("defaults:\n  cost_guard: {timezone: Mars}", "2: defaults.cost_guard.timezone", "IANA"),
        ("channel:\n  group_id: 100123", "2: channel.group_id", "-100"),
        ("channel:\n  access:\n    allowed_users:\n    - 1\n    - '@me'", "5: channel", "numeric"),
        ("channel:\n  telegram_api_root: http://api.telegram.org", "2: channel", "loopback"),
        ("channel:\n  telegram_api_root: https://localhost.invalid", "2: channel", "loopback"),
        ("channel: {id: x}\ninstances:\n  a: {channel_id: y}", "3: instances.a.channel_id", "x"),
        ("stt:\n  provider: other", "1: stt", "base_url"),
        (
            "instances:\n  a: {topic_id: 5}\n  b:\n    topic_id: '5'",
            "4: instances.b.topic_id: topic 5",
            "`a` (line 2)",
        ),
        (
            "instances:\n  a: {topic_id: 1}\n  b: {general_topic: true}",
            "3: instances.b.general_topic",
            "Keep one",
        ),
        pytest.param(ALIAS_BOMB, "6: a5", "fewer aliases", id="alias bomb"),
        pytest.param("a: " + "[" * 40 + "]" * 40, "1: a", "nested over", id="deep"),
        pytest.param("#" * (MAX_FILE_BYTES + 1), " is over the limit", "right file", id="large"),
    ],
)
def test_a_wrong_file_names_the_line_the_key_and_the_remedy(refusal, text, start, remedy):
    message = refusal(text)
    assert message.startswith(start)
    assert remedy in message


@pytest.mark.parametrize(
    "text",
    [
        f"channel:\n  bot_token_env: {TOKEN}",
        f"channel:\n  bot_token_env: '{TOKEN}",
        f"channel:\n  group_id: {TOKEN}",
        f"{TOKEN}: 1\n{TOKEN}: 2",
        f"stt:\n  api_key_env: gsk_{'Ab1' * 12}",
    ],
)
def test_a_pasted_secret_is_never_repeated(refusal, text):
    assert "Ab1Ab1" not in refusal(text)


def test_any_value_under_any_key_loads_or_is_refused_in_words(tmp_path):
    places = (
        [(key,) for key in keys_of(FleetFile)]
        + [("channel", key) for key in keys_of(ChannelEntry)]
        + [
            (*to, key)
            for to in (("defaults",), ("instances", "a"))
            for key in keys_of(DefaultsEntry)
        ]
    )
    odd = ["", "[]", "[[1], ~]", "{a: ~}", "{a: [1]}", "true", "-1", "1e999", '"file:\\0"', "~x"]
    home = Home(tmp_path)

    @settings(max_examples=400)
    @given(st.sampled_from(places), st.sampled_from(odd))
    def check(place, value):
        body = "".join(f"{'  ' * depth}{key}:\n" for depth, key in enumerate(place))
        agents = "" if place[0] == "instances" else "instances: {a: }\n"
        home.config.write_text(f"{agents}{body.rstrip()} {value}\n")
        try:
            assert config.load(home.config, home).path == home.config
        except config.ConfigError as error:
            assert error.line

    check()
