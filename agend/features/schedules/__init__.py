"""Messages that reach an agent at a set time, once or by cron."""
