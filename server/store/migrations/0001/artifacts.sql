-- What has been published under each artifact. `flow_id` stays when the flow is deleted.
CREATE TABLE artifact_versions (
    artifact_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    flow_id BIGINT NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (artifact_id, version)
);
CREATE INDEX artifact_versions_by_flow ON artifact_versions (flow_id, artifact_id);
