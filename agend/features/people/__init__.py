"""Colleagues: admitting them, listing them, and taking their access away."""
