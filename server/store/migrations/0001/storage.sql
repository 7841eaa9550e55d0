-- Both tables outlive the catalog and the metalake that a row came from, since the files do. The
-- work that a row stands for deletes it.

-- Folders whose files are deleted at `due_time`. A draft is one that is being filled, and that may
-- yet be kept. The credentials for a folder in a bucket are in `resources`, under the same id.
CREATE TABLE discarded_folders (
    id BIGINT PRIMARY KEY,
    catalog_id BIGINT NOT NULL,
    url TEXT COLLATE "C" NOT NULL,
    is_local BOOLEAN NOT NULL,
    is_draft BOOLEAN NOT NULL,
    due_time BIGINT NOT NULL,
    attempt_count BIGINT NOT NULL
);
CREATE INDEX discarded_folders_by_url ON discarded_folders (url);
CREATE INDEX discarded_folders_by_due_time ON discarded_folders (due_time);

-- Writes that may be in a table's Delta log and not yet in the catalog. The writer keeps moving
-- `due_time` on. Once that passes, any replica reads the log and settles the matter.
CREATE TABLE unsettled_writes (
    id BIGINT PRIMARY KEY,
    table_id BIGINT,
    url TEXT COLLATE "C" NOT NULL,
    known_version BIGINT NOT NULL,
    actor TEXT NOT NULL,
    run_id BIGINT,
    due_time BIGINT NOT NULL,
    attempt_count BIGINT NOT NULL,
    was_missed BOOLEAN NOT NULL
);
CREATE INDEX unsettled_writes_by_due_time ON unsettled_writes (due_time);
