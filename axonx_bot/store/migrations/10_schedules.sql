CREATE TABLE schedules (
    id INTEGER PRIMARY KEY, request_id INTEGER NOT NULL UNIQUE REFERENCES requests, state TEXT NOT NULL,
    changed_by TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '', fired_until REAL NOT NULL,
    triggers INTEGER NOT NULL DEFAULT 0, triggered_by TEXT NOT NULL DEFAULT '[]', failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX schedules_standing ON schedules (id) WHERE state != 'ended';
CREATE TABLE firings (
    id INTEGER PRIMARY KEY, schedule_id INTEGER NOT NULL REFERENCES schedules, at REAL NOT NULL,
    triggered_by TEXT NOT NULL, request_id INTEGER REFERENCES requests, is_over INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX firings_of_schedule ON firings (schedule_id);
CREATE INDEX firings_open ON firings (id) WHERE NOT is_over;
