channel:
  access:
    allowed_users:
    - 1001
    mode: locked
  bot_token_env: AGEND_BOT_TOKEN
  group_id: -1001000000001
  messages_per_minute: 6000
  telegram_api_root: @TELEGRAM@
  type: telegram
defaults:
  backend: codex
  context:
    enabled: true
  cost_guard:
    daily_limit_usd: 0.05
    timezone: @ZONE@
  daily_summary:
    enabled: false
  locale: en
  max_hops: 2
  memory_project: shop
  permissions: full
  reflection:
    enabled: false
  startup_timeout_ms: 90000
instances:
  api:
    topic_id: 103
    working_directory: @ROOT@/work/api
  careful:
    permissions: ask
    topic_id: 106
    working_directory: @ROOT@/work/careful
  costly:
    backend: claude-code
    topic_id: 111
    working_directory: @ROOT@/work/costly
  desk:
    topic_id: 113
    working_directory: @ROOT@/work/desk
  docs:
    topic_id: 104
    working_directory: @ROOT@/work/docs
  general:
    general_topic: true
    topic_id: 1
    working_directory: @ROOT@/work/general
  limited:
    topic_id: 109
    working_directory: @ROOT@/work/limited
  mail:
    topic_id: 114
    working_directory: @ROOT@/work/mail
  moved:
    topic_id: 112
    working_directory: @ROOT@/work/moved
  notes:
    reflection:
      enabled: true
    topic_id: 102
    working_directory: @ROOT@/work/notes
  ops:
    topic_id: 105
    working_directory: @ROOT@/work/ops
  ping:
    topic_id: 107
    working_directory: @ROOT@/work/ping
  pong:
    topic_id: 108
    working_directory: @ROOT@/work/pong
  spare:
    model: first
    model_failover:
    - second
    topic_id: 110
    working_directory: @ROOT@/work/spare
  web:
    reflection:
      enabled: true
    topic_id: 101
    working_directory: @ROOT@/work/web
project_roots:
- @ROOT@/work
