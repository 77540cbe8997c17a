"""What each turn did to its directory: taken here, shown by /diff, and taken back by /undo."""
