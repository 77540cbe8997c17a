"""Seeing how the fleet is: /status, /help, and the report behind `agend health`."""
