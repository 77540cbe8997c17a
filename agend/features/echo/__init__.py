"""What a person asks for in the web console, shown in the other channels."""
