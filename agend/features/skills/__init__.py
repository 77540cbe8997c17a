"""Skills: telling agents what they can use, updating them, and going back."""
