"""Which topic each agent has, and creating those that are missing."""
