-- So that a schedule's time can be read again when the clock is set back.
ALTER TABLE schedules ADD COLUMN at TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN former_due REAL NOT NULL DEFAULT 0;
