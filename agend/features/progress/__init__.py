"""One message for each turn, edited in place, that ends as a digest."""
