CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, country TEXT NOT NULL);
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity INTEGER NOT NULL CHECK (quantity > 0),
    unit_price REAL NOT NULL CHECK (unit_price >= 0)
);

INSERT INTO customers VALUES
    (1, 'Harbour Cafe', 'Norway'), (2, 'Mill School', 'Ireland'), (3, 'North Library', 'Canada'),
    (4, 'Corner Bakery', 'Portugal'), (5, 'River Clinic', 'Kenya');
INSERT INTO products VALUES (1, 'Lamp'), (2, 'Desk'), (3, 'Shelf'), (4, 'Stool');
INSERT INTO orders VALUES
    (1, 1, 4, 12, 35.5), (2, 1, 1, 6, 48.0), (3, 2, 2, 8, 210.0), (4, 2, 4, 16, 32.0),
    (5, 2, 3, 2, 95.25), (6, 3, 3, 10, 90.0), (7, 3, 1, 4, 48.0), (8, 3, 2, 1, 225.0),
    (9, 4, 4, 2, 35.5), (10, 4, 1, 1, 48.0), (11, 5, 2, 2, 225.0), (12, 5, 3, 1, 95.25);
