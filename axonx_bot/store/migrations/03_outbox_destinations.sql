-- `destination` has no type, so that a thread's row ID stays a number and a Slack ID stays text.
ALTER TABLE outbox RENAME TO first_outbox;
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY, destination NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,
    body TEXT NOT NULL DEFAULT '{}', data BLOB, ts TEXT, wanted INTEGER NOT NULL DEFAULT 1,
    drawn INTEGER NOT NULL DEFAULT 0, urgent INTEGER NOT NULL DEFAULT 1, tried INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, tried_at REAL NOT NULL DEFAULT 0, created_at REAL NOT NULL,
    channel TEXT, UNIQUE (destination, kind, key)
);
INSERT INTO outbox
SELECT o.id, CASE WHEN json_extract(body, '$.in_channel') THEN t.channel ELSE t.id END,
    CASE kind WHEN 'proposal' THEN 'request' ELSE kind END, key, json_remove(body, '$.in_channel'), data, o.ts, wanted,
    drawn, urgent, tried, failures, tried_at, o.created_at, CASE WHEN o.ts IS NOT NULL THEN t.channel END
FROM first_outbox AS o JOIN threads AS t ON t.id = o.thread_id;
DROP TABLE first_outbox;
CREATE INDEX outbox_due ON outbox (id) WHERE wanted > drawn;
