"""The guards in force, for the features that enforce and manage them."""
