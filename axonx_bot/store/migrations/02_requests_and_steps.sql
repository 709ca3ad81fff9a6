-- Each row of `proposals` becomes a request and its one step, both under the old number.
CREATE TABLE requests (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, turn_id INTEGER REFERENCES turns,
    fingerprint TEXT NOT NULL, revision INTEGER NOT NULL DEFAULT 1, requesters TEXT NOT NULL,
    votes TEXT NOT NULL DEFAULT '[]', state TEXT NOT NULL, decided_by TEXT NOT NULL DEFAULT '',
    reason TEXT NOT NULL DEFAULT '', created_at REAL NOT NULL, changed_at REAL NOT NULL, expires_at REAL NOT NULL
);
CREATE INDEX requests_in_thread ON requests (thread_id);
CREATE INDEX requests_pending ON requests (expires_at) WHERE state = 'pending';
INSERT INTO requests
SELECT id, thread_id, turn_id, fingerprint, revision, requesters, votes,
    CASE
        WHEN state IN ('pending', 'rejected', 'withdrawn', 'expired') THEN state
        WHEN state = 'skipped' AND id NOT IN (SELECT proposal FROM audit WHERE event = 'approved') THEN state
        ELSE 'approved'
    END,
    decided_by,
    CASE
        WHEN state NOT IN ('rejected', 'withdrawn') THEN ''
        WHEN detail LIKE 'Reason: %' THEN substr(detail, 9)
        WHEN detail LIKE '理由：%' THEN substr(detail, 4)
        ELSE detail
    END,
    created_at, changed_at, expires_at
FROM proposals;

CREATE TABLE steps (
    id INTEGER PRIMARY KEY, request_id INTEGER NOT NULL REFERENCES requests, action TEXT NOT NULL, state TEXT NOT NULL,
    delay TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT '', output TEXT NOT NULL DEFAULT '',
    changed_at REAL NOT NULL
);
CREATE INDEX steps_of_request ON steps (request_id);
CREATE INDEX steps_open ON steps (request_id) WHERE state IN ('waiting', 'sending', 'unconfirmed');
INSERT INTO steps
SELECT id, id,
    CASE
        WHEN json_extract(plan, '$.is_tool') THEN json_set(common, '$.kind', 'tool')
        WHEN json_extract(plan, '$.job') = 'cancel' THEN json_set(common, '$.kind', 'cancel')
        WHEN json_extract(plan, '$.job') = 'submit' THEN json_set(
            json_remove(plan, '$.task_id', '$.run_id', '$.owner', '$.is_tool'),
            '$.kind', 'submit',
            '$.task_type', substr(task_id, 1, instr(task_id, '#') - 1),
            '$.replaces_run', json_extract(plan, '$.run_id'))
        ELSE json_set(common, '$.kind', 'job')
    END,
    CASE
        WHEN state IN ('pending', 'approved') THEN 'waiting'
        WHEN state IN ('rejected', 'withdrawn', 'expired') THEN 'skipped'
        ELSE state
    END,
    CASE WHEN state = 'approved' THEN detail ELSE '' END,
    CASE WHEN state IN ('failed', 'skipped') THEN detail ELSE '' END,
    CASE WHEN state = 'done' THEN detail ELSE '' END,
    changed_at
FROM (
    SELECT *, json_extract(plan, '$.task_id') AS task_id,
        json_remove(plan, '$.task_id', '$.run_id', '$.owner', '$.is_tool', '$.is_named_by_bot') AS common
    FROM proposals
);

ALTER TABLE runs RENAME TO first_runs;
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL REFERENCES threads, request_id INTEGER REFERENCES requests,
    target TEXT NOT NULL, task_id TEXT NOT NULL, run_id TEXT NOT NULL, requester TEXT NOT NULL, state TEXT NOT NULL,
    progress TEXT NOT NULL DEFAULT '{}', ended_at REAL, news TEXT NOT NULL DEFAULT '', told INTEGER NOT NULL DEFAULT 0,
    step_id INTEGER REFERENCES steps, UNIQUE (run_id, task_id, target, thread_id)
);
INSERT INTO runs SELECT *, proposal_id FROM first_runs;
DROP TABLE first_runs;
DROP TABLE proposals;
CREATE INDEX runs_of_request ON runs (request_id);
CREATE INDEX runs_of_step ON runs (step_id);
CREATE INDEX runs_in_thread ON runs (thread_id);
CREATE INDEX runs_untold ON runs (target) WHERE told = 0;
