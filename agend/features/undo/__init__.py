"""/undo: takes back what a turn did to its directory, and puts it back again."""
