"""The life of an agent's CLI: its model, pauses, sleep, crashes, hangs and late results."""
