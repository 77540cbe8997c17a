"""/permissions: what an agent may do unasked, and taking that back."""
