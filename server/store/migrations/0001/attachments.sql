
-- Which tags and policies (marks, both in `resources`) are on which objects. The column is 0 for the
-- object itself. The ingestion is 0 for what a person attached, which no run touches.
CREATE TABLE attachments (
    object_id BIGINT NOT NULL,
    column_id BIGINT NOT NULL,
    mark_id BIGINT NOT NULL,
    ingestion_id BIGINT NOT NULL,
    PRIMARY KEY (object_id, column_id, mark_id, ingestion_id)
) /* WITHOUT ROWID */;
CREATE INDEX attachments_by_mark ON attachments (mark_id, object_id, column_id);
