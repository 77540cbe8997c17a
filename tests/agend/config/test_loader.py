import json
from pathlib import Path

import pytest
from pydantic import ValidationError

from agend import config
from agend.config.models import ChatAccess

CHANNEL = "channel: {group_id: -100, access: {allowed_users: [7]}}\n"


def warning(loaded, words):
    [found] = [text for text in loaded.warnings if words in text]
    return found.removeprefix(f"{loaded.path}:")


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "instances:\n"])
def test_an_empty_file_is_an_empty_fleet(load, text):
    loaded = load(text)
    assert (loaded.channel, loaded.instances, loaded.warnings) == (None, {}, ())


def test_loading_creates_nothing_and_the_result_is_frozen(load, home):
    agent = load(CHANNEL + "instances: {a: }").instances["a"]
    assert agent.working_directory == home.workspace("a")
    assert list(home.root.iterdir()) == [home.config]
    with pytest.raises(ValidationError):
        agent.model = "other"


def test_mappings_merge_while_lists_and_nulls_replace(load):
    agent = load("""
        defaults:
          model: sonnet
          tags: [one, two]
          auto_pause_after: 30
          restart_policy: {max_retries: 5}
        instances:
          a: {model: null, auto_pause_after: ~, tags: [three], restart_policy: {backoff: linear}}
    """).instances["a"]
    assert (agent.model, agent.tags, agent.auto_pause_after) == (None, ("three",), 10)
    assert (agent.restart_policy.max_retries, agent.restart_policy.backoff) == (5, "linear")


def test_scalars_follow_yaml_1_2(load):
    agent = load("""
        instances:
          no:
            tool_progress: off
            description: yes
            display_name: 12:30
            topic_id: 010
            model: 5.10
            memory_project: 007
            reflection: {notifications: on, enabled: no}
    """).instances["no"]
    assert (agent.tool_progress, agent.description, agent.display_name) == ("off", "yes", "12:30")
    assert (agent.topic_id, agent.model, agent.memory_project) == (10, "5.10", "007")
    assert (agent.reflection.notifications, agent.reflection.enabled) == ("on", False)


def test_off_and_on_survive_a_yaml_1_1_rewrite(load):
    agent = load("instances: {a: {tool_progress: false, reflection: {notifications: true}}}")
    assert agent.instances["a"].tool_progress == "off"
    assert agent.instances["a"].reflection.notifications == "on"


def test_anchors_and_merge_keys_work(load):
    loaded = load(
        "x-base: &b {backend: codex, model: m}\ninstances: {a: *b, c: {<<: *b, model: n}}"
    )
    assert [(one.backend, one.model) for one in loaded.instances.values()] == [
        ("codex", "m"),
        ("codex", "n"),
    ]
    assert loaded.warnings == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_files_saved_on_windows_read_like_clean_ones(load, encoding):
    text = "instances:\n  審查員:\n    systemPrompt: |\n      一\n      二\n"
    assert load(text.replace("\n", "\r\n").encode(encoding)) == load(text)


@pytest.mark.parametrize(
    ("defaults", "own", "level"),
    [
        ("", "", "workspace"),
        ("skipPermissions: true", "", "full"),
        ("permissions: full", "skipPermissions: false", "ask"),
        ("skipPermissions: true", "permissions: workspace", "workspace"),
        ("skipPermissions: true", "skipPermissions: null", "workspace"),
        ("", "permissions: ask, skipPermissions: true", "ask"),
    ],
)
def test_the_nearer_spelling_of_permissions_wins(load, defaults, own, level):
    loaded = load(f"defaults: {{{defaults}}}\ninstances: {{a: {{{own}}}}}")
    assert loaded.instances["a"].permissions == level


def test_prompt_files_come_from_the_working_directory_then_the_home(load, home):
    (home.root / "work").mkdir()
    (home.root / "work/role.md").write_text("near\n")
    (home.root / "role.md").write_text("far")
    (home.root / "rules.md").write_bytes("規則\r\n".encode("utf-16"))
    loaded = load("""\
        instances:
          a:
            working_directory: work
            systemPrompt: file:role.md, be brief, file:gone.md, file:rules.md
            workflow: file:rules.md
          b: {systemPrompt: "Be brief, always.", workflow: false}
          c: {workflow: builtin}
    """)
    assert [(one.system_prompt, one.workflow) for one in loaded.instances.values()] == [
        ("near\n\nbe brief\n\n規則", "規則"),
        ("Be brief, always.", ""),
        ("", None),
    ]
    assert warning(loaded, "gone.md").startswith("4: instances.a.systemPrompt:")


def test_paths_become_absolute(load):
    agent = load("""
        instances:
          a: {working_directory: ~/shop, wiki_path: docs/wiki, context: {summary_path: s.md}}
    """).instances["a"]
    assert agent.working_directory == Path.home() / "shop"
    assert agent.wiki_path == Path.home() / "shop/docs/wiki"
    assert agent.context.summary_path == Path.home() / "shop/s.md"


def test_a_command_is_a_list_or_a_shell_style_string(load):
    options = (
        load("""
        defaults:
          backend_options:
            codex: {command: "'/my tools/codex' --flag", provider: glm}
            kiro-cli: {command: [kiro, chat]}
        instances: {a: {backend_options: {kiro-cli: {engine: 3}}}}
    """)
        .instances["a"]
        .backend_options
    )
    assert options["codex"].command == ("/my tools/codex", "--flag")
    assert options["codex"].options == {"provider": "glm"}
    assert (options["kiro-cli"].command, options["kiro-cli"].options) == (
        ("kiro", "chat"),
        {"engine": "3"},
    )


@pytest.mark.parametrize(
    ("written", "share"),
    [("0.5", 0.5), ("60", 0.6), ("60%", 0.6), ("1%", 0.01), ("off", None), ("false", None)],
)
def test_a_threshold_has_several_spellings(load, written, share):
    loaded = load(f"instances: {{a: {{context: {{compact_at: {written}}}}}}}")
    assert loaded.instances["a"].context.compact_at == share


def test_two_loop_signals_always_alert(load):
    context = load("instances: {a: {context: {alert_on: disclaimer}}}").instances["a"].context
    assert context.alert_on == {"disclaimer", "repeated_question", "missing_file"}


def test_a_reviewer_is_not_an_agent_and_reflection_may_be_at_the_top(load):
    loaded = load("""
        reflection: {reviewer: judge, memory_interval: 3, skill_tool_interval: 4}
        defaults: {reflection: {skill_tool_interval: 5}}
        instances: {a: , judge: {backend: codex}}
    """)
    assert (list(loaded.instances), list(loaded.reviewers)) == (["a"], ["judge"])
    reflection = loaded.instances["a"].reflection
    assert (reflection.memory_interval, reflection.skill_tool_interval) == (3, 5)


@pytest.mark.parametrize(
    ("instances", "name"),
    [
        ("{}", "general"),
        ("{boss: {topic_id: '1'}}", "boss"),
        ("{boss: {general_topic: true}}", "boss"),
        ("{general: {model: m}}", "general"),
        ("{general: {topic_id: 5}}", "general-topic"),
    ],
)
def test_a_served_channel_has_exactly_one_general(load, instances, name):
    agents = load(f"{CHANNEL}instances: {instances}").instances.values()
    assert [(one.name, one.topic_id) for one in agents if one.general_topic] == [(name, 1)]


def test_every_telegram_channel_is_served_and_every_token_is_secret(load, home):
    loaded = load("""
        channels:
          - {type: discord, bot_token_env: D}
          - {type: telegram, id: mine, bot_token_env: T, group_id: "-5"}
          - {type: telegram, bot_token_env: U}
        stt: {enabled: true, provider: groq}
        instances: {on-discord: , here: {channel_id: mine}, there: {channel_id: telegram}}
    """)
    assert {key: one.chat for key, one in loaded.channels.items()} == {"": -5, "telegram": None}
    bound = {name: one.channel_id for name, one in loaded.instances.items()}
    assert bound == {"general-mine": "", "here": "", "there": "telegram"}
    assert loaded.instances["general-mine"].working_directory == home.root / "general-mine"
    assert loaded.secret_names >= {"D", "T", "U", "GROQ_API_KEY", "AGEND_BOT_TOKEN"}


TWO_CHATS = """
    channels:
      - {id: a, group_id: -1, access: {allowed_users: 7}}
      - {id: b, group_id: -2, access: {allowed_users: 8}}
"""


def test_each_chat_has_its_own_topics_and_dispatcher(load):
    loaded = load(f"""{TWO_CHATS}
    defaults: {{channel_id: b}}
    instances:
      one: {{topic_id: 5, channel_id: a}}
      two: {{topic_id: 5}}
      lobby: {{general_topic: true}}
    """)
    generals = {one.channel_id: one.name for one in loaded.instances.values() if one.general_topic}
    assert (generals, loaded.warnings) == ({"": "general-a", "b": "lobby"}, ())


@pytest.mark.parametrize("name", ["general", "general-a"])
def test_a_dispatcher_that_has_worked_keeps_its_name_as_chats_come_and_go(load, home, name):
    (home.root / name).mkdir()
    for file in (TWO_CHATS, "channel: {id: a, group_id: -1}"):
        assert list(load(file).instances) == [name]


def test_a_chat_that_is_listed_twice_for_one_bot_is_served_once(load):
    loaded = load(TWO_CHATS.replace("-2", "-1") + "    instances: {two: {channel_id: b}}")
    assert (list(loaded.channels), list(loaded.instances)) == ([""], ["general-a"])
    assert warning(loaded, "same bot and chat")


@pytest.mark.parametrize("written", ["7", "'7'", "７", "+7"])
def test_a_private_chat_needs_no_access_list_and_gets_no_dispatcher(load, written):
    loaded = load(f"channel: {{chat_id: {written}}}\ninstances: {{web: }}")
    assert (loaded.channel.chat, loaded.channel.access.allowed_users) == (7, ("7",))
    assert (list(loaded.instances), loaded.warnings) == (["web"], ())
    assert load("channel: {chat_id: 7}").instances == {}
    assert (loaded.channel.messages_per_minute, load(CHANNEL).channel.messages_per_minute) == (
        60,
        20,
    )


def test_a_private_chat_is_never_open_to_all_of_telegram(load):
    loaded = load("channel: {chat_id: 7, access: {mode: open}}")
    assert loaded.channel.access.mode == "pairing"
    assert warning(loaded, "is for groups")


@pytest.mark.parametrize(
    ("channel", "words"),
    [("{chat_id: -100}", "goes in `group_id`"), ("{chat_id: 7, group_id: -1}", "Keep one")],
)
def test_a_private_chat_is_not_mistaken_for_a_group(load, channel, words):
    with pytest.raises(config.ConfigError, match=words):
        load(f"channel: {channel}")


def test_openai_gets_its_current_transcription_model(load):
    assert load("stt: {base_url: 'https://api.openai.com/v1'}").stt.model == "gpt-transcribe"
    assert load("stt: {base_url: 'http://localhost:9/v1'}").stt.model == "whisper-1"
    chosen = load("stt: {base_url: 'https://api.openai.com/v1', model: whisper-1}")
    assert chosen.stt.model == "whisper-1"
    assert "gpt-transcribe" in chosen.warnings[0]


def test_groqs_key_is_not_sent_to_another_endpoint(load):
    stt = load("stt: {base_url: 'http://localhost:9/v1/'}").stt
    assert (stt.enabled, stt.base_url, stt.api_key_env) == (True, "http://localhost:9/v1", None)
    assert not load("stt: {provider: groq}").stt.enabled


@pytest.mark.parametrize(
    ("access", "mode", "words"),
    [
        ("null", "locked", "no `access` block"),
        ("{mode: pairing}", "pairing", "nobody can talk"),
        ("{mode: open}", "open", "ANYONE"),
        ("{allowed_users: [1087968824]}", "locked", "anonymous admin"),
    ],
)
def test_surprising_access_is_explained(load, access, mode, words):
    loaded = load(f"channel: {{group_id: -1, access: {access}}}")
    assert loaded.channel.access.mode == mode
    assert "1087968824" not in loaded.channel.access.allowed_users
    assert warning(loaded, words)


def test_paired_users_may_talk_and_the_recorded_mode_outranks_the_file(load, home):
    record = home.root / "access/access.json"
    record.parent.mkdir()
    record.write_text(json.dumps({"mode": "locked", "allowed_users": [7, "8", 1087968824]}))
    loaded = load("channel: {group_id: -1, access: {mode: open, allowed_users: [7]}}")
    assert loaded.channel.access == ChatAccess(allowed_users=["7"], paired_users={"8"})
    record.write_text("{")
    assert warning(load(CHANNEL), "is damaged")


def test_unused_keys_warn_with_their_line_and_the_nearest_key(load):
    loaded = load("""\
        defaults:
          tips: false
          reflection: {memory_intervall: 3}
        instances:
          a:
            system_prompt: hello
            warm_cap: 2
        topic_id: 4
    """)
    assert warning(loaded, "tips").startswith("2: defaults.tips: has no effect")
    assert warning(loaded, "intervall").endswith("Did you mean `memory_interval`?")
    assert warning(loaded, "system_prompt").endswith("Did you mean `systemPrompt`?")
    assert "whole fleet" in warning(loaded, "warm_cap")
    assert "belongs under an instance" in warning(loaded, "topic_id")


def test_an_existing_fleet_keeps_its_meaning(home):
    fleet = config.load(Path(__file__).with_name("grown_fleet.yaml"), home)
    assert not [text for text in fleet.warnings if "not a known" in text]
    assert {name: (one.model, one.topic_id) for name, one in fleet.instances.items()} == {
        "lobby": ("haiku", 1),
        "地圖-t8": ("opus", 8),
        "tiles": (None, None),
        "ops": ("haiku", None),
    }
    assert fleet.channel.access.allowed_users == ("7", "8")
    assert (fleet.defaults.locale, fleet.defaults.cost_guard.daily_limit_usd) == ("zh-TW", 12)
    assert fleet.instances["tiles"].tool_progress == "off"


@pytest.mark.parametrize(("stated", "allowed"), [(25_000, 240_000), (60_000, 60_000)])
def test_only_the_former_default_start_time_is_read_as_the_present_one(load, stated, allowed):
    loaded = load(f"defaults: {{startup_timeout_ms: {stated}}}\ninstances: {{a: }}")
    assert loaded.instances["a"].startup_timeout_ms == allowed
