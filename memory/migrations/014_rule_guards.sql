ALTER TABLE rules ADD COLUMN guard TEXT;  -- JSON; how code could check the rule
ALTER TABLE rules ADD COLUMN enforced INTEGER NOT NULL DEFAULT 0;
