"""What agents have used and may use, for the chat and the console alike."""
