
-- Each active asset's terms, under its id. The terms come ready made, so only spaces part them.
CREATE VIRTUAL TABLE search_terms USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = 'ascii'
);

-- The blocks of ids in which a metalake has had assets. `search.rs` explains blocks.
CREATE TABLE search_blocks (
    metalake_id BIGINT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (metalake_id, block)
) WITHOUT ROWID;

-- The blocks in which a schema or catalog has had assets of a kind. A metalake's rows are for what is
-- directly in it.
CREATE TABLE search_scopes (
    scope_id BIGINT NOT NULL,
    block BIGINT NOT NULL,
    kind INTEGER NOT NULL,
    PRIMARY KEY (scope_id, block, kind)
) WITHOUT ROWID;

-- Finds the schemas and catalogs that pass a tag on, however many assets an ingestion has given it.
CREATE INDEX attachments_by_people ON attachments (ingestion_id, mark_id) WHERE ingestion_id = 0;
