-- Everything said to people, redacted, in no channel's terms.
CREATE TABLE messages (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    at     REAL NOT NULL,
    thread TEXT NOT NULL,
    key    TEXT,
    unseen INTEGER NOT NULL,  -- no running channel served its thread
    body   TEXT NOT NULL      -- JSON: a message, or an amendment to the one with its key
);
CREATE INDEX messages_by_thread ON messages (thread);
CREATE INDEX messages_by_key ON messages (key) WHERE key IS NOT NULL;

CREATE TABLE undelivered (
    channel TEXT NOT NULL,
    message INTEGER NOT NULL,
    PRIMARY KEY (channel, message)
) WITHOUT ROWID;

ALTER TABLE buttons RENAME COLUMN place TO thread;

-- The terminal kept its own copies.
INSERT INTO messages (at, thread, key, unseen, body)
SELECT strftime('%s', 'now'), json_extract(frame.value, '$.place'), json_extract(frame.value, '$.key'), 1,
       json_set(frame.value, '$.address', json_object('thread', json_extract(frame.value, '$.place')))
FROM store, json_each(store.value) AS frame
WHERE store.key GLOB 'terminal_unseen:*'
ORDER BY store.key, frame.key;
DELETE FROM store WHERE key GLOB 'terminal_unseen:*';
