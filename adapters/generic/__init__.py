"""Any program that speaks ACP, with nothing assumed beyond the protocol."""
