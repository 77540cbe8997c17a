# yaml-language-server: $schema=agend/config/fleet.schema.json
#
# A working fleet. Fill in group_id and allowed_users, put AGEND_BOT_TOKEN=... in a file
# named .env beside this one, and run `make run`. Or let `agend init` find the ids for you.
# Saving this file applies it. Every key is in docs/configuration.md.

channel:
  type: telegram
  bot_token_env: AGEND_BOT_TOKEN  # the variable's name, never the token
  group_id:                       # a message link t.me/c/1234567890/5 means -1001234567890
  # chat_id: 123456789            # in its place: a private chat with the bot, by your user id
  access:
    mode: locked
    allowed_users: []             # such as [123456789]; @userinfobot tells you your id

# `agend web` opens the console in a browser. With this, it stays on whenever the fleet runs.
# web:
#   enabled: true

# Agents made from chat with /spawn must work under one of these.
project_roots:
  - ~/code

# Every instance starts from these.
defaults:
  backend: claude-code            # or codex, kiro-cli, opencode
  permissions: workspace          # free inside its directory, asks beyond it; or ask, full
  allow_network: false            # true: installs and pushes need no approval
  tool_progress: standard         # or off, verbose
  # locale: zh-TW

  reflection:
    enabled: true
    reviewer: knowledge-reflector
    memory_interval: 10           # your turns between memory reviews
    skill_tool_interval: 10       # tool calls between skill reviews
    memory_write_approval: false  # a rule that you stated is saved at once
    skill_write_approval: true    # a skill changes only after you approve
    notifications: on             # or off, verbose

# One agent for each topic. A missing topic is created, and its topic_id is saved here.
instances:
  general:
    general_topic: true
    description: Answers in General and hands work to the other agents

  scratch:                        # no working_directory: it gets one under ~/.agend/workspaces
    description: Experiments and one-off scripts

  # shop-api:
  #   working_directory: ~/code/shop-api
  #   backend: codex
  #   description: The shop's API and database
  #   memory_project: shop        # agents with the same value share project memory

  # Reviews in the background, and has no topic. Without Codex, delete this instance
  # and the `reviewer` line above: each agent's own backend then reviews.
  knowledge-reflector:
    backend: codex
    model: gpt-5.6-luna
