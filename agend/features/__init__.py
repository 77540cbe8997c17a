"""What a fleet does, one folder each. `agend.app` hands each what it needs."""
