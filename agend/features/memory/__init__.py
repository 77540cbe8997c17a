"""Rules: telling agents about them, and letting the person manage them."""
