"""OpenCode, driven over ACP."""
