"""What two or more features share. No feature imports another."""
