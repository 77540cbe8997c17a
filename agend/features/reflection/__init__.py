"""Background reviews, and the proposals that they leave for the person."""
