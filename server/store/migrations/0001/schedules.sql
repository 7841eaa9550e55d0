-- When items run by themselves. `due_time` is the next slot, or NULL if there is none. It moves on
-- in the transaction that queues the slot's run, so a slot fires once however many replicas see it.
CREATE TABLE schedules (
    item_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    is_from_item BOOLEAN NOT NULL,
    due_time BIGINT,
    last_slot_time BIGINT,
    body BYTEA NOT NULL
);
CREATE INDEX schedules_by_metalake ON schedules (metalake_id, item_id);
CREATE INDEX schedules_by_due_time ON schedules (due_time);

