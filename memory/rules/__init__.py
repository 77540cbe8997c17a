"""Standing rules: storing them, deciding which are in force, and telling agents."""
