"""Where every agent stands: for /status, `agend status` and the daily summary."""
