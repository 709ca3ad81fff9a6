ALTER TABLE requests ADD COLUMN shown_on INTEGER REFERENCES requests;
CREATE INDEX requests_shown_on ON requests (shown_on) WHERE shown_on IS NOT NULL;

-- A study has the number of the request that approved it.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY REFERENCES requests, state TEXT NOT NULL, ends_at REAL NOT NULL,
    steps_request INTEGER REFERENCES requests, holdout_request INTEGER REFERENCES requests,
    data TEXT NOT NULL DEFAULT '{}', cost_usd REAL NOT NULL DEFAULT 0, last_turn_usd REAL NOT NULL DEFAULT 0,
    notes TEXT NOT NULL DEFAULT '', heard INTEGER NOT NULL DEFAULT 0, trouble TEXT NOT NULL DEFAULT '',
    ending TEXT, chosen INTEGER, reason TEXT NOT NULL DEFAULT '', stopped_by TEXT NOT NULL DEFAULT '',
    verdict TEXT
);
CREATE INDEX studies_unfinished ON studies (id) WHERE state IN ('preparing', 'searching', 'closing', 'opening');
CREATE TABLE trials (
    id INTEGER PRIMARY KEY, study_id INTEGER NOT NULL REFERENCES studies, number INTEGER NOT NULL,
    inputs TEXT NOT NULL, request_id INTEGER NOT NULL REFERENCES requests, place INTEGER NOT NULL,
    state TEXT NOT NULL, figures TEXT NOT NULL DEFAULT 'null', error TEXT NOT NULL DEFAULT '',
    UNIQUE (study_id, number)
);
-- Verdicts read these two tables, and none of those above.
CREATE TABLE trial_days (
    id INTEGER PRIMARY KEY, search_id INTEGER NOT NULL, request_id INTEGER NOT NULL REFERENCES requests,
    alphas BLOB NOT NULL
);
CREATE INDEX trial_days_of_search ON trial_days (search_id, request_id);
CREATE TABLE holdouts (
    id INTEGER PRIMARY KEY, request_id INTEGER NOT NULL UNIQUE REFERENCES requests, first_day TEXT NOT NULL,
    last_day TEXT, top_n INTEGER NOT NULL, benchmark TEXT NOT NULL
);
