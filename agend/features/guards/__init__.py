"""Guards: enforcing them, and managing them."""
