
-- Edges that a person or a job stated. Apart from `edges`, which runs rewrite. The owner is the job,
-- or a manual edge's downstream end. The target is 0 until a job's dataset is discovered.
CREATE TABLE stated_edges (
    owner_id BIGINT NOT NULL,
    edge_type INTEGER NOT NULL,
    edge_key BIGINT NOT NULL,
    metalake_id BIGINT NOT NULL,
    target_id BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (owner_id, edge_type, edge_key)
);
CREATE INDEX stated_edges_by_target ON stated_edges (target_id, metalake_id, owner_id);
