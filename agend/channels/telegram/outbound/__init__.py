"""From the fleet to Telegram: rendering, pacing and retrying what is written."""
