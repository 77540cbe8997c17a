"""AgEnD 2.3's files, unknown backends, ACP programs and credential profiles."""

import pytest

from tests.agend.config.test_reference import schema_errors

AGEND_2_3 = """
fleet_label: desk
needs_you: {live_message: true}
web_terminal: {tunnel: {allow_public: false}}
web: {guests: {enabled: false}}
channel:
  group_id: -1001
  access: {allowed_users: [1]}
  options: {topic_probe: periodic, sticker_sets: [cats], status_emojis: {received: x}}
defaults:
  tool_set: worker
  delivery_worker: on
  warm_overflow: 2
  max_cross_instance_message_bytes: 12288
  reply_overdue_minutes: 15
  reply_obligation_ttl_hours: 24
  retention_days: 30
  task_board: {summary_at: "09:00"}
  dashboard: {task_board: false}
instances:
  lead:
    tool_set: coordinator
    delivery_worker: off
    cross_instance_visibility: summary
    board_cards_at_once: 2
    reply_completion_guard: false
    status_emojis: {failed: x}
    backend_options:
      claude-code: {credential_profile: work, prompt_cache_ttl: 1h, env: {A: {b: [1]}}}
      muse: {tuning: {depth: 2}}
  hand: {}
"""


def test_a_file_of_agend_2_3_loads_and_each_idle_key_has_a_reason(load):
    config = load(AGEND_2_3)
    lead, hand = config.instances["lead"], config.instances["hand"]
    assert (lead.tool_set, hand.tool_set) == ("full", "standard")
    assert lead.options_for("claude-code").credential_profile == "work"
    assert len(config.warnings) == 20
    assert [text for text in config.warnings if ": has no effect: " not in text] == []
    assert schema_errors(AGEND_2_3) == []


@pytest.mark.parametrize(
    ("own", "why"),
    [
        (
            "backend: claude",
            "backend: `a` is skipped: there is no such backend. Did you mean `claude-code`?",
        ),
        ("backend: Codex", "Did you mean `codex`?"),
        ("backend: gooze, backend_options: {goose: {command: goose}}", "Did you mean `goose`?"),
        ("backend: goose", "needs its `command`"),
        ("backend: ../x, backend_options: {../x: {command: x}}", "no such backend"),
        ("backend: muse", "the `muse` backend is not supported"),
        (
            "backend: gemini-cli, backend_options: {gemini-cli: {credential_profile: w}}",
            "one login",
        ),
        ("credential_profile: w", "Write it as `backend_options.claude-code.credential_profile`"),
        ("backend_options: {claude: {credential_profile: w}}", "profile would be ignored"),
        ("backend_options: {claude-code: {credentialProfile: w}}", "profile would be ignored"),
    ],
)
def test_an_instance_that_cannot_run_as_written_is_skipped_with_the_reason(load, own, why):
    config = load(f"instances: {{a: {{{own}}}, b: }}")
    assert list(config.instances) == ["b"]
    assert (len(config.warnings), list(config.unusable)) == (1, ["a"])
    assert why in config.warnings[0]


def test_an_unknown_backend_in_defaults_skips_only_those_that_inherit_it(load):
    config = load("""
        channel: {group_id: -1001, access: {allowed_users: [1]}}
        defaults: {backend: codx, model: gpt}
        instances: {a: , b: {backend: codex, model: gpt}}
    """)
    assert {name: one.backend for name, one in config.instances.items()} == {
        "general": "claude-code",
        "b": "codex",
    }
    assert ":3: defaults.backend: `a` is skipped" in config.warnings[0]
    assert all("Did you mean `codex`?" in text for text in config.warnings)


def test_general_does_not_turn_to_another_backend_where_defaults_name_a_profile(load):
    config = load("""
        channel: {group_id: -1001, access: {allowed_users: [1]}}
        defaults: {backend: codx, backend_options: {codex: {credential_profile: work}}}
    """)
    assert (config.instances, list(config.unusable)) == ({}, ["general"])


def test_a_command_makes_any_name_a_backend(load):
    config = load("""
        defaults: {backend_options: {grok: {command: grok --acp}}}
        instances: {a: {backend: grok}, b: {backend: gemini-cli}}
    """)
    assert config.warnings == ()
    assert config.instances["b"].backends[-2:] == ["gemini-cli", "grok"]


def test_a_command_under_a_misspelt_backend_is_pointed_out(load):
    (warning,) = load("instances: {a: {backend_options: {codx: {command: x}}}}").warnings
    assert "is taken for a program that speaks ACP. Did you mean `codex`?" in warning


@pytest.mark.parametrize("name", ["../personal", "~/.claude", ".", "-x", "a b", "x" * 65])
def test_a_profile_is_a_plain_name(refusal, name):
    text = f"defaults: {{backend_options: {{codex: {{credential_profile: '{name}'}}}}}}"
    assert "codex.credential_profile: must be a name such as work" in refusal(text)


@pytest.mark.parametrize("nothing", ["null", "''"])
def test_an_instance_can_leave_the_profile_of_defaults(load, nothing):
    config = load(f"""
        defaults: {{backend_options: {{codex: {{credential_profile: 2024}}}}}}
        instances: {{a: , b: {{backend_options: {{codex: {{credential_profile: {nothing}}}}}}}}}
    """)
    profiles = [one.options_for("codex").credential_profile for one in config.instances.values()]
    assert profiles == ["2024", ""]


def test_a_reviewer_that_would_take_work_to_the_usual_login_is_pointed_out(load):
    (warning,) = load("""
        instances:
          a: {backend_options: {claude-code: {credential_profile: work}}}
          knowledge-reflector: {backend: codex}
    """).warnings
    assert "on the usual login of codex" in warning
