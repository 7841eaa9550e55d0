
INSERT INTO counters (name, value) VALUES ('audit', 0);

-- Changes and denials. Entries outlive their metalake, and `metalake_id` is 0 for those that have none.
CREATE TABLE audit_entries (
    sequence BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    entry_time BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    object TEXT COLLATE "C" NOT NULL,
    outcome INTEGER NOT NULL,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL
);
CREATE INDEX audit_entries_by_metalake ON audit_entries (metalake_id, sequence);
CREATE INDEX audit_entries_by_time ON audit_entries (entry_time);
