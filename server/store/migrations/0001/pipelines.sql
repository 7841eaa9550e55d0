
-- The newest runs that went through each pipeline. A run may be a tap's, and may be gone from `runs`.
CREATE TABLE landings (
    run_id BIGINT PRIMARY KEY,
    pipeline_id BIGINT NOT NULL,
    metalake_id BIGINT NOT NULL,
    body BYTEA NOT NULL,
    rejects BYTEA NOT NULL
);
CREATE INDEX landings_by_pipeline ON landings (pipeline_id, run_id);

-- The tables and collections in other databases whose rows all came from one pipeline.
CREATE TABLE holdings (
    metalake_id BIGINT NOT NULL,
    target_key BIGINT NOT NULL,
    pipeline_id BIGINT NOT NULL,
    is_made BOOLEAN NOT NULL,
    PRIMARY KEY (metalake_id, target_key)
);
