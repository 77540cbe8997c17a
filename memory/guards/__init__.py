"""Guards: rules that code enforces before a tool call runs."""
