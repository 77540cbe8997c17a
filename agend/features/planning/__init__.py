"""/plan: the agent reads and proposes, and changes nothing until the person says Start."""
