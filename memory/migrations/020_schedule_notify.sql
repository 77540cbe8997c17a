-- Whether a run notifies when its agent has something to report.
ALTER TABLE schedules ADD COLUMN notify INTEGER NOT NULL DEFAULT 0;
