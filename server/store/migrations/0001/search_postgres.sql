
-- Each active asset's terms, parted by spaces. `rowid` is its id, under the name that FTS5 gives it.
CREATE TABLE search_terms (
    rowid BIGINT PRIMARY KEY,
    terms TEXT NOT NULL
);
-- Every look-up reads the whole list of pending entries, so it is kept short.
CREATE INDEX search_terms_by_term ON search_terms
    USING gin (array_to_tsvector(string_to_array(terms, ' '))) WITH (gin_pending_list_limit = 256);

-- The blocks of ids in which a metalake has had assets. `search.rs` explains blocks.
CREATE TABLE search_blocks (
    metalake_id BIGINT NOT NULL,
    block BIGINT NOT NULL,
    PRIMARY KEY (metalake_id, block)
);

-- The blocks in which a schema or catalog has had assets of a kind. A metalake's rows are for what is
-- directly in it.
CREATE TABLE search_scopes (
    scope_id BIGINT NOT NULL,
    block BIGINT NOT NULL,
    kind INTEGER NOT NULL,
    PRIMARY KEY (scope_id, block, kind)
);

-- Finds the schemas and catalogs that pass a tag on, however many assets an ingestion has given it.
CREATE INDEX attachments_by_people ON attachments (ingestion_id, mark_id) WHERE ingestion_id = 0;
