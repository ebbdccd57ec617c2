-- A small shop. Its rows are tidy, so they hide every mistake in cases.jsonl.

CREATE TABLE customer (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    city TEXT
);

CREATE TABLE purchase (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER REFERENCES customer (id), -- NULL for a guest
    status TEXT NOT NULL CHECK (status IN ('open', 'paid', 'refunded')),
    cents INTEGER NOT NULL
);

CREATE TABLE parcel (
    id INTEGER PRIMARY KEY,
    purchase_id INTEGER NOT NULL REFERENCES purchase (id),
    sent_on DATE NOT NULL
);

INSERT INTO customer VALUES (1, 'Harbour Cafe', 'Bergen'), (2, 'North Library', 'Tromsø'), (3, 'Mill School', 'Oslo');
INSERT INTO purchase VALUES (1, 1, 'paid', 4500), (2, 2, 'paid', 1200), (3, 1, 'open', 800);
INSERT INTO parcel VALUES (1, 1, '2025-03-04'), (2, 2, '2025-03-06');
