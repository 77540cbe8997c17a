"""New agents from chat: /spawn for the person, and `create_instance` for agents."""
