"""Getting what is in an agent's directory to the phone: the `reply` tool and /diff."""
