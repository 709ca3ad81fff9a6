CREATE TABLE interactions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, name TEXT NOT NULL, channel TEXT NOT NULL, thread_ts TEXT,
    payload TEXT NOT NULL, edits_request INTEGER, handled INTEGER NOT NULL DEFAULT 0, received_at REAL NOT NULL
);
CREATE INDEX interactions_unhandled ON interactions (id) WHERE NOT handled;
CREATE INDEX interactions_by_person ON interactions (user, name, received_at);

-- A turn that runs again must find the requests that moved during it, whatever the clock did.
ALTER TABLE requests ADD COLUMN moved_in_turn INTEGER;
UPDATE requests SET moved_in_turn = (
    SELECT id FROM turns WHERE thread_id = requests.thread_id AND state != 'done' AND started_at < requests.changed_at
);
