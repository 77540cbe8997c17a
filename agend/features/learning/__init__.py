"""Learning a rule: the `remember` tool, the check, and what the person is told or asked."""
