"""`agend reflection score`: how well a reviewer tells lasting rules from traps."""
