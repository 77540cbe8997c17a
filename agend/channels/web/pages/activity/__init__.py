"""The Activity page: use by day and agent, limits, schedules and the task board."""
