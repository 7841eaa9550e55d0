-- What tests and runs leave of a tap: its cursor and its last test. Apart from its resource, so that they
-- change no etag. `body` is encrypted.
CREATE TABLE tap_states (
    tap_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    body BYTEA NOT NULL
);
CREATE INDEX tap_states_by_metalake ON tap_states (metalake_id);

