"""Choosing whom you are talking to, in a chat without topics."""
