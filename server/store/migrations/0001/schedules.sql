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

-- The tables that schedules watch, except while they are paused. `update_time` is set in the
-- transaction that records a write, and cleared in the one that queues the run, so no update is lost.
CREATE TABLE table_triggers (
    item_id BIGINT NOT NULL,
    table_id BIGINT NOT NULL,
    metalake_id BIGINT NOT NULL,
    update_time BIGINT,
    item_chain BYTEA NOT NULL,
    PRIMARY KEY (item_id, table_id)
) /* WITHOUT ROWID */;
CREATE INDEX table_triggers_by_table ON table_triggers (table_id, item_id);

