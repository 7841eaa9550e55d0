CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    email VARCHAR(120) NOT NULL UNIQUE,
    country CHAR(2) NOT NULL
);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    price DECIMAL(10,2) NOT NULL
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    ordered_on DATE NOT NULL
);
CREATE TABLE order_lines (
    order_id INTEGER NOT NULL REFERENCES orders (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (order_id, product_id)
);

CREATE VIEW order_totals AS
SELECT o.id AS order_id, o.customer_id, sum(l.quantity * p.price) AS total
FROM orders o
JOIN order_lines l ON l.order_id = o.id
JOIN products p ON p.id = l.product_id
GROUP BY o.id;

CREATE VIEW customer_value AS
SELECT c.id AS customer_id, c.country, sum(t.total) AS lifetime_value
FROM customers c
JOIN order_totals t ON t.customer_id = c.id
GROUP BY c.id;

CREATE VIEW revenue_by_country AS
SELECT country, sum(lifetime_value) AS revenue FROM customer_value GROUP BY country;
