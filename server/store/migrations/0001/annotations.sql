
-- What people wrote about an object. Apart from `definitions`, so that no run can touch it.
CREATE TABLE annotations (
    object_id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    body BYTEA NOT NULL
);

-- Finds what had a name before a rename.
CREATE INDEX changes_by_previous_name ON changes (metalake_id, previous_full_name, sequence)
    WHERE previous_full_name <> '';
