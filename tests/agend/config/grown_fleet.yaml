# A file as years of upgrades leave it: two platforms, ids in both spellings, and retired keys.
channels:
  - id: phone
    type: telegram
    mode: topic
    group_id: "-1007"
    mirror_topic_id: 3
    access: {mode: pairing, allowed_users: [7, "8"], max_pending_codes: 2, code_expiry_minutes: 5}
  - {id: chat, type: discord, bot_token_env: OTHER_TOKEN, group_id: 900000000000000001}
health_port: 9000
web: {usage_panel: true}
defaults:
  model: haiku
  locale: zh-TW
  tips: true
  warm_cap: 2
  startup_timeout_ms: 1000
  startup: {concurrency: 2, stagger_delay_ms: 100}
  terminal: {columns: 80}
  memory: {auto_summarize: true}
  webhooks: [{url: "https://example.invalid/hook", events: [hang]}]
  context_guardian: {threshold_percentage: 70, grace_period_ms: 1000, max_age_hours: 1}
  cost_guard: {daily_limit_usd: 12, timezone: Asia/Taipei}
instances:
  lobby: {general_topic: true, channel_id: phone, topic_id: 1, log_level: debug}
  地圖-t8: {topic_id: "8", model: opus, model_failover: [sonnet], workflow: false}
  tiles: {backend: codex, model: null, tool_progress: off, mcp_proxy_reply: false}
  ops: {backend: kiro-cli, kiro_ui: legacy, lightweight: false, pre_task_command: /tools}
  unsupported: {backend: antigravity}
  elsewhere: {channel_id: chat, topic_id: 900000000000000002}
teams:
  maps: {members: [地圖-t8, tiles]}
profiles:
  small: {model: haiku}
templates:
  solo: {instances: {one: {profile: small}}}
