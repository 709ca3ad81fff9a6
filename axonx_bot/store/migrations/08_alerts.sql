-- A message's outbox key is made from the ID of its first alert, so an ID is never used twice.
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, channel TEXT NOT NULL, target TEXT NOT NULL, task_id TEXT NOT NULL,
    run_id TEXT NOT NULL, state TEXT NOT NULL, error TEXT NOT NULL, mention TEXT NOT NULL, ended_at REAL NOT NULL,
    seen_at REAL NOT NULL, message_id INTEGER, facts TEXT NOT NULL DEFAULT '', told INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX alerts_by_message ON alerts (message_id, channel);
