-- Each Telegram chat has its own rows. `chat_key` is empty for the first channel's own chat.
ALTER TABLE telegram_outbox ADD COLUMN chat_key TEXT NOT NULL DEFAULT '';
ALTER TABLE telegram_writes ADD COLUMN chat_key TEXT NOT NULL DEFAULT '';

CREATE TABLE new_keys (
    chat_key   TEXT NOT NULL,
    key        TEXT NOT NULL,
    place      TEXT NOT NULL,
    chat       INTEGER NOT NULL,
    message_id INTEGER NOT NULL,
    part       TEXT NOT NULL,
    at         REAL NOT NULL,
    PRIMARY KEY (chat_key, key)
);
INSERT INTO new_keys SELECT '', * FROM telegram_keys;
DROP TABLE telegram_keys;
ALTER TABLE new_keys RENAME TO telegram_keys;
CREATE INDEX telegram_keys_by_message ON telegram_keys (chat, message_id);

CREATE TABLE new_pause (chat_key TEXT PRIMARY KEY, until REAL NOT NULL);
INSERT INTO new_pause SELECT '', until FROM telegram_pause;
DROP TABLE telegram_pause;
ALTER TABLE new_pause RENAME TO telegram_pause;

CREATE TABLE new_topics (
    chat_key TEXT NOT NULL,
    chat     INTEGER NOT NULL,
    topic    INTEGER NOT NULL,
    place    TEXT,  -- NULL when deleted
    PRIMARY KEY (chat_key, chat, topic)
);
INSERT INTO new_topics SELECT '', * FROM telegram_topics;
DROP TABLE telegram_topics;
ALTER TABLE new_topics RENAME TO telegram_topics;

CREATE TABLE new_requests (
    chat_key TEXT NOT NULL,
    place    TEXT NOT NULL,
    title    TEXT NOT NULL,
    PRIMARY KEY (chat_key, place)
);
INSERT INTO new_requests SELECT '', * FROM telegram_topic_requests;
DROP TABLE telegram_topic_requests;
ALTER TABLE new_requests RENAME TO telegram_topic_requests;

-- In a private chat, whose each message is, so that a reply finds its agent.
CREATE TABLE telegram_threads (
    id         INTEGER PRIMARY KEY,
    chat_key   TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    place      TEXT NOT NULL,
    UNIQUE (chat_key, message_id)
);

CREATE TABLE people (id TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;

-- What was decided about those whom fleet.yaml does not list.
CREATE TABLE admissions (
    chat   TEXT NOT NULL,  -- the variable of the bot's token, and the chat's id
    person TEXT NOT NULL,
    status TEXT NOT NULL,
    at     REAL NOT NULL,
    PRIMARY KEY (chat, person)
) WITHOUT ROWID;

-- Who said it. Empty while a fleet has one person.
ALTER TABLE journal ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE rules ADD COLUMN person TEXT NOT NULL DEFAULT '';
ALTER TABLE proposals ADD COLUMN person TEXT NOT NULL DEFAULT '';
