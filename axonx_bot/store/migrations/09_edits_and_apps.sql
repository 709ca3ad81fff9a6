ALTER TABLE inbox ADD COLUMN edited_ts TEXT NOT NULL DEFAULT '0';
ALTER TABLE inbox ADD COLUMN edit_of TEXT;
ALTER TABLE inbox ADD COLUMN app TEXT NOT NULL DEFAULT 'null';
CREATE INDEX inbox_edits ON inbox (thread_id, edit_of) WHERE edit_of IS NOT NULL;
