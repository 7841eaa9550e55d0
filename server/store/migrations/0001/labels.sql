
-- The one label of each item that has one. `kind` is the item's, such as `tap`.
CREATE TABLE item_labels (
    item_id BIGINT PRIMARY KEY,
    metalake_id BIGINT NOT NULL,
    label_id BIGINT NOT NULL,
    kind TEXT NOT NULL
);
CREATE INDEX item_labels_by_label ON item_labels (label_id, item_id);
CREATE INDEX item_labels_by_metalake ON item_labels (metalake_id, item_id);

-- The managed tables and artifacts that an item's runs have written. Lineage also has what an item only
-- says that it will write, which must not widen a key or a deletion.
CREATE TABLE item_products (
    item_id BIGINT NOT NULL,
    object_id BIGINT NOT NULL,
    metalake_id BIGINT NOT NULL,
    is_creator BOOLEAN NOT NULL,
    PRIMARY KEY (item_id, object_id)
) /* WITHOUT ROWID */;
CREATE INDEX item_products_by_object ON item_products (object_id, item_id);
