-- The revisions of which approvers have been sent a copy and a reminder. Older requests get neither.
ALTER TABLE requests ADD COLUMN notified INTEGER NOT NULL DEFAULT 0;
ALTER TABLE requests ADD COLUMN reminded INTEGER NOT NULL DEFAULT 0;
UPDATE requests SET notified = revision, reminded = revision WHERE state = 'pending';
CREATE INDEX outbox_copies ON outbox (key) WHERE kind = 'copy';
