"""From Telegram to the fleet: polling, storing and joining what people send."""
