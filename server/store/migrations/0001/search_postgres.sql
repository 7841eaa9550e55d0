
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
