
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
