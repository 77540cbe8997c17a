"""The Knowledge page: rules, what waits for a decision, guards, skill changes and reviews."""
