CREATE TABLE depots (
    id INTEGER PRIMARY KEY,
    city TEXT NOT NULL
);
CREATE TABLE stock (
    depot_id INTEGER NOT NULL REFERENCES depots (id),
    product_id INTEGER NOT NULL,
    on_hand INTEGER NOT NULL,
    reorder_level INTEGER NOT NULL DEFAULT 10,
    PRIMARY KEY (depot_id, product_id)
);

CREATE VIEW low_stock AS
SELECT depot_id, product_id, on_hand FROM stock WHERE on_hand < reorder_level;

CREATE VIEW restock_plan AS
SELECT d.city, count(*) AS products FROM low_stock s JOIN depots d ON d.id = s.depot_id GROUP BY d.city;
