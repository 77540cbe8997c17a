"""Conversations between the phone and a terminal: /sessions, `agend handoff` and `agend attach`."""
