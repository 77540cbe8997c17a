"""Schedules as they are stored and shown. `features/schedules/` changes and runs them."""
