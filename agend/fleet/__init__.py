"""The core: agents, their queues and their turns. docs/architecture.md has the map."""
