"""Gemini CLI: the generic ACP backend, with the arguments and settings that it needs."""
