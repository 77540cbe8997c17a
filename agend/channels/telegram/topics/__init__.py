"""Which topic each agent has, in the database and in fleet.yaml."""
