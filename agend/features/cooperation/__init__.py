"""Agents working together: finding each other, handing over work, and what they share."""
