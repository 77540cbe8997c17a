"""What the memory, reflection and skills features share."""
