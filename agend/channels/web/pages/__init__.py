"""What each page shows. A page only reads: it changes things with commands and buttons."""
