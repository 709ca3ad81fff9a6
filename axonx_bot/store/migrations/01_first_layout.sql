-- Each worker's question ("what is due?") has a partial index, so its cost does not grow with history.
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, channel TEXT NOT NULL, ts TEXT NOT NULL, started_by TEXT NOT NULL,
    created_at REAL NOT NULL, active_at REAL NOT NULL, since_ts TEXT NOT NULL, read_after_ts TEXT NOT NULL DEFAULT '0',
    answered_ts TEXT NOT NULL DEFAULT '0', following INTEGER NOT NULL DEFAULT 0, deleted INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL DEFAULT '', route TEXT, session_id TEXT, session_turns INTEGER NOT NULL DEFAULT 0,
    context_tokens INTEGER NOT NULL DEFAULT 0, compacted INTEGER NOT NULL DEFAULT 0, turns INTEGER NOT NULL DEFAULT 0,
    input_tokens INTEGER NOT NULL DEFAULT 0, output_tokens INTEGER NOT NULL DEFAULT 0, cost_usd REAL NOT NULL DEFAULT 0,
    UNIQUE (channel, ts)
);
CREATE INDEX threads_active ON threads (active_at);
CREATE INDEX threads_by_person ON threads (started_by, active_at);
CREATE INDEX threads_with_text ON threads (active_at) WHERE title != '';

CREATE TABLE turns (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, user TEXT NOT NULL, state TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, ending TEXT, error TEXT NOT NULL DEFAULT '', started_at REAL NOT NULL,
    finished_at REAL, session_id TEXT, question TEXT NOT NULL DEFAULT '', answer TEXT NOT NULL DEFAULT '',
    steps TEXT NOT NULL DEFAULT '[]', input_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens INTEGER NOT NULL DEFAULT 0, cost_usd REAL NOT NULL DEFAULT 0
);
CREATE INDEX turns_in_thread ON turns (thread_id);
CREATE INDEX turns_open ON turns (thread_id) WHERE state != 'done';
CREATE INDEX turns_started ON turns (started_at, cost_usd);
CREATE INDEX turns_with_text ON turns (started_at) WHERE question != '';

CREATE TABLE inbox (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, ts TEXT, client_msg_id TEXT,
    position REAL NOT NULL, user TEXT NOT NULL, text TEXT NOT NULL, files TEXT NOT NULL DEFAULT '[]',
    addressee TEXT NOT NULL DEFAULT 'unstated', state TEXT NOT NULL, turn_id INTEGER REFERENCES turns,
    is_asking INTEGER NOT NULL DEFAULT 0,
    received_at REAL NOT NULL, UNIQUE (thread_id, ts), UNIQUE (thread_id, client_msg_id)
);
CREATE INDEX inbox_new ON inbox (thread_id) WHERE state = 'new';
CREATE INDEX inbox_waiting ON inbox (thread_id) WHERE state = 'waiting';
CREATE INDEX inbox_context ON inbox (thread_id) WHERE state = 'context';
CREATE INDEX inbox_of_turn ON inbox (turn_id);
CREATE INDEX inbox_by_person ON inbox (user, received_at);
CREATE INDEX inbox_with_text ON inbox (received_at) WHERE text != '' OR files != '[]';

CREATE TABLE proposals (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, turn_id INTEGER REFERENCES turns,
    fingerprint TEXT NOT NULL, plan TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 1, requesters TEXT NOT NULL,
    votes TEXT NOT NULL DEFAULT '[]', state TEXT NOT NULL, decided_by TEXT NOT NULL DEFAULT '',
    detail TEXT NOT NULL DEFAULT '', created_at REAL NOT NULL, changed_at REAL NOT NULL, expires_at REAL NOT NULL
);
CREATE INDEX proposals_in_thread ON proposals (thread_id);
CREATE INDEX proposals_by_state ON proposals (state, expires_at);

CREATE TABLE audit (
    id INTEGER PRIMARY KEY, at REAL NOT NULL, event TEXT NOT NULL, user TEXT NOT NULL, proposal INTEGER,
    revision INTEGER, channel TEXT NOT NULL, thread_ts TEXT NOT NULL, job TEXT NOT NULL, target TEXT NOT NULL,
    task_id TEXT NOT NULL, run_id TEXT NOT NULL, arguments TEXT NOT NULL, detail TEXT NOT NULL
);
CREATE TRIGGER audit_no_update BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;
CREATE TRIGGER audit_no_delete BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'audit is append-only'); END;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, proposal_id INTEGER REFERENCES proposals,
    target TEXT NOT NULL, task_id TEXT NOT NULL, run_id TEXT NOT NULL, requester TEXT NOT NULL, state TEXT NOT NULL,
    progress TEXT NOT NULL DEFAULT '{}', ended_at REAL, news TEXT NOT NULL DEFAULT '', told INTEGER NOT NULL DEFAULT 0,
    UNIQUE (run_id, task_id, target, thread_id)
);
CREATE INDEX runs_of_proposal ON runs (proposal_id);
CREATE INDEX runs_in_thread ON runs (thread_id);
CREATE INDEX runs_untold ON runs (target) WHERE told = 0;

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, kind TEXT NOT NULL, key TEXT NOT NULL,
    body TEXT NOT NULL DEFAULT '{}', data BLOB, ts TEXT, wanted INTEGER NOT NULL DEFAULT 1,
    drawn INTEGER NOT NULL DEFAULT 0, urgent INTEGER NOT NULL DEFAULT 1, tried INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, tried_at REAL NOT NULL DEFAULT 0, created_at REAL NOT NULL,
    UNIQUE (thread_id, kind, key)
);
CREATE INDEX outbox_due ON outbox (id) WHERE wanted > drawn;

CREATE TABLE other_sessions (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, session_id TEXT NOT NULL UNIQUE
);

CREATE TABLE processes (id INTEGER PRIMARY KEY, pid INTEGER NOT NULL, started REAL NOT NULL, scratch TEXT NOT NULL);
