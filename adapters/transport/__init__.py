"""How a CLI is run and spoken to."""
