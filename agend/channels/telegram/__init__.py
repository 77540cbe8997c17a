"""The Telegram channel. Start at `channel.py`."""
