-- How far each webhook has got in the change log. Its URL and secret are in `resources`, encrypted.
-- The replica that last raised `fence` sends for it, until `lease_expiry`.
CREATE TABLE webhooks (
    webhook_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    is_paused BOOLEAN NOT NULL,
    delivered_sequence BIGINT NOT NULL,
    missed_sequence BIGINT NOT NULL,
    delivery_time BIGINT,
    failure_count BIGINT NOT NULL,
    failure TEXT NOT NULL,
    retry_time BIGINT NOT NULL,
    fence BIGINT NOT NULL,
    lease_expiry BIGINT NOT NULL
);
CREATE INDEX webhooks_by_metalake ON webhooks (metalake_id);

