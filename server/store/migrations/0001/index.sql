-- Written for PostgreSQL; `migrate.rs` respells it for SQLite. Text that is ordered uses the "C"
-- collation, so that both databases page alike. Times are milliseconds since the epoch.

CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);
INSERT INTO counters (name, value) VALUES ('id', 0), ('change', 0), ('run', 0);

-- What people define: metalakes, connections, catalogs and ingestions. The body is encrypted.
CREATE TABLE resources (
    id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    version BIGINT NOT NULL,
    body BYTEA NOT NULL,
    status BYTEA,
    UNIQUE (metalake_id, kind, name)
);

-- The identity of every catalog, schema and asset. A catalog has the id of its resource.
CREATE TABLE objects (
    id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    catalog_id BIGINT NOT NULL,
    parent_id BIGINT NOT NULL,
    family INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT COLLATE "C" NOT NULL,
    case_key TEXT COLLATE "C" NOT NULL,
    native_id TEXT NOT NULL,
    state INTEGER NOT NULL,
    created_here BOOLEAN NOT NULL,
    fingerprint BIGINT NOT NULL,
    last_column_id BIGINT NOT NULL,
    warning TEXT NOT NULL,
    observe_time BIGINT NOT NULL,
    native_key BIGINT NOT NULL,
    location_key BIGINT NOT NULL
);
CREATE INDEX objects_by_location_key ON objects (location_key) WHERE location_key <> 0;
CREATE UNIQUE INDEX objects_by_name ON objects (parent_id, name_key, case_key, family);

-- What the source said. Apart from `objects`, so that an unchanged run never reads it.
CREATE TABLE definitions (
    object_id BIGINT PRIMARY KEY,
    body BYTEA NOT NULL
);

-- Which ingestions cover an object, and the tags and links that each gives it.
CREATE TABLE claims (
    object_id BIGINT NOT NULL,
    ingestion_id BIGINT NOT NULL,
    marks BYTEA NOT NULL,
    stamp BIGINT NOT NULL,
    missed_by_run BIGINT,
    held_by_run BIGINT,
    seen_by_run BIGINT,
    seen_time BIGINT,
    PRIMARY KEY (object_id, ingestion_id)
) /* WITHOUT ROWID */;
CREATE INDEX claims_missed ON claims (missed_by_run, object_id) WHERE missed_by_run IS NOT NULL;

-- When a parent's children of one kind were last read in full.
CREATE TABLE confirmations (
    parent_id BIGINT NOT NULL,
    ingestion_id BIGINT NOT NULL,
    kind INTEGER NOT NULL,
    run_id BIGINT NOT NULL,
    confirm_time BIGINT NOT NULL,
    PRIMARY KEY (parent_id, ingestion_id, kind)
) /* WITHOUT ROWID */;

-- What an object's definition refers to. The target is 0 until it is discovered.
CREATE TABLE edges (
    owner_id BIGINT NOT NULL,
    ordinal INTEGER NOT NULL,
    metalake_id BIGINT NOT NULL,
    target_id BIGINT NOT NULL,
    edge_type INTEGER NOT NULL,
    evidence INTEGER NOT NULL,
    reference BYTEA NOT NULL,
    PRIMARY KEY (owner_id, ordinal)
) /* WITHOUT ROWID */;
CREATE INDEX edges_by_target ON edges (target_id, owner_id, ordinal);

-- The change log. `previous` is the definition that the change replaced.
CREATE TABLE changes (
    sequence BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    change_time BIGINT NOT NULL,
    change_type INTEGER NOT NULL,
    kind TEXT NOT NULL,
    object_id BIGINT NOT NULL,
    full_name TEXT NOT NULL,
    actor TEXT NOT NULL,
    run_id BIGINT,
    previous BYTEA,
    previous_full_name TEXT NOT NULL
);
CREATE INDEX changes_by_object ON changes (object_id, sequence);
CREATE INDEX changes_by_run ON changes (run_id, sequence);
CREATE INDEX changes_by_metalake ON changes (metalake_id, sequence);

-- `active_item_id` is the item's id until the run ends, so that an item never overlaps itself.
CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    item_id BIGINT NOT NULL,
    active_item_id BIGINT UNIQUE,
    fence BIGINT NOT NULL,
    lease_expiry BIGINT NOT NULL,
    cancel_requested BOOLEAN NOT NULL,
    body BYTEA NOT NULL,
    end_time BIGINT,
    last_object_id BIGINT
);
CREATE INDEX runs_by_end_time ON runs (end_time);
CREATE INDEX runs_by_metalake ON runs (metalake_id, id);
CREATE INDEX runs_by_item ON runs (item_id, id);

CREATE TABLE run_scopes (
    run_id BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    has_problem BOOLEAN NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (run_id, ordinal)
) /* WITHOUT ROWID */;

-- By name, since a run locks a catalog before it knows whether it will register it.
CREATE TABLE catalog_locks (
    metalake_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    PRIMARY KEY (metalake_id, name)
);

-- The metadata of catalogs that Tarn holds itself.
CREATE TABLE shelf (
    catalog_id BIGINT NOT NULL,
    folder TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    value BYTEA NOT NULL,
    PRIMARY KEY (catalog_id, folder, name)
);
CREATE INDEX shelf_by_name ON shelf (folder, name);
