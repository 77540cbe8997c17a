"""What agents use: counting it, /usage, the daily limit and the daily summary."""
