"""A review: the journal window that a model reads, its reply, and the checks on that."""
