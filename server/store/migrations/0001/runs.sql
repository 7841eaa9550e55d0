-- How many runs each item has had. Apart from `runs`, so that pruning those changes no total.
CREATE TABLE run_totals (
    item_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    total BIGINT NOT NULL,
    succeeded BIGINT NOT NULL,
    failed BIGINT NOT NULL
);
CREATE INDEX run_totals_by_metalake ON run_totals (metalake_id);

