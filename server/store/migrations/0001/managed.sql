
-- What Tarn keeps of a managed table, flow or artifact beside its definition. The body is encrypted.
CREATE TABLE managed_assets (
    object_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    kind INTEGER NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX managed_assets_by_kind ON managed_assets (metalake_id, kind, object_id);
