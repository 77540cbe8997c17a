"""Finding the way: /help, and what to use in place of a CLI's terminal commands."""
