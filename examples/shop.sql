-- Made-up data for datasette.yaml and nginx.yaml.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, postcode TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, amount REAL, note TEXT, updated_at TEXT);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, customer_id INTEGER, street TEXT);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2500)
INSERT INTO orders
SELECT i, i % 12 + 1, i * 37 % 10000 / 100.0, iif(i % 5, NULL, 'gift'),
       strftime('%Y-%m-%dT%H:%M:%SZ', 'now', -(i * 7 % 500 + 1) || ' hours')
FROM n;

INSERT INTO customers SELECT id, 'Customer ' || id, printf('%05d', id * 101) FROM orders WHERE id <= 12;
INSERT INTO addresses SELECT id, id % 10 + 1, id || ' High Street' FROM orders WHERE id <= 25;
