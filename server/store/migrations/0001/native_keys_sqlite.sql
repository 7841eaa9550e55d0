
-- In place of an index on `objects (native_key)`. `native_keys.rs` says why.
CREATE TABLE native_keys (
    is_filed BOOLEAN NOT NULL,
    native_key BIGINT NOT NULL,
    object_id BIGINT NOT NULL,
    PRIMARY KEY (is_filed, native_key, object_id)
) WITHOUT ROWID;
