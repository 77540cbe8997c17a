"""The terminal as a chat channel: the fleet's side, and what `agend chat` shows."""
