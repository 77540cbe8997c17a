"""Drives each coding CLI, and reports what it does in one vocabulary."""
