CREATE TABLE thread_files (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, file_id TEXT NOT NULL, file TEXT NOT NULL,
    position REAL NOT NULL, noted_at REAL NOT NULL, UNIQUE (thread_id, file_id)
);
CREATE TABLE file_holds (
    id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, thread_id INTEGER REFERENCES threads,
    request_id INTEGER REFERENCES requests, holder TEXT NOT NULL DEFAULT '', needed_at REAL NOT NULL, look_at REAL,
    is_forgotten INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX file_holds_of_request ON file_holds (request_id);
CREATE INDEX file_holds_due ON file_holds (look_at);
CREATE TABLE uploads (
    id INTEGER PRIMARY KEY, request_id INTEGER NOT NULL REFERENCES requests, step_id INTEGER NOT NULL,
    target TEXT NOT NULL, path TEXT NOT NULL, discard_at REAL
);
CREATE INDEX uploads_due ON uploads (discard_at);
