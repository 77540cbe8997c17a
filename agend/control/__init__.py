"""The owner-only socket through which the command line reaches a running fleet."""
