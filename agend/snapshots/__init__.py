"""Snapshots of a directory, kept by git in a store of their own. It knows nothing of agents."""
