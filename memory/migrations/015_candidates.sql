-- Rules that wait for their check.
CREATE TABLE candidates (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    agent       TEXT NOT NULL,
    rule        TEXT NOT NULL,  -- JSON
    agent_said  TEXT NOT NULL,
    person_said TEXT NOT NULL
);

-- A waiting rule expires by this. Those that wait already get their full time from the upgrade.
ALTER TABLE rules ADD COLUMN changed_at REAL NOT NULL DEFAULT 0;
UPDATE rules SET changed_at = CAST(strftime('%s', 'now') AS REAL);
