"""Seeing how the fleet is: /status, and the report behind `agend health`."""
