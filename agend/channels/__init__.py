"""The ways that people reach the fleet."""
