"""The web console: the same commands and buttons as any chat, on pages that stay current."""
