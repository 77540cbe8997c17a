"""What a fleet does, one folder each. `agend.wiring` hands each what it needs."""
