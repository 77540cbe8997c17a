-- What each turn did to its directory. The files themselves are in the home's snapshots.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,  -- buttons hold it, so it is never used again
    agent TEXT NOT NULL,
    directory TEXT NOT NULL,
    touched REAL NOT NULL,  -- when it was made, undone or redone
    change TEXT NOT NULL
);
CREATE INDEX changes_by_directory ON changes (directory, agent);
