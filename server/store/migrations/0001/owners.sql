
-- Grows with every change that can alter a decision, so that replicas know when to decide anew.
INSERT INTO counters (name, value) VALUES ('access', 0);

-- The user or group that owns a resource or an object.
CREATE TABLE owners (
    owned_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    owner_id BIGINT NOT NULL
);
CREATE INDEX owners_by_owner ON owners (owner_id, owned_id);
