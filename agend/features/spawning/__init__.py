"""Agents come and go: /spawn and /retire for the person, and `create_instance` for agents."""
