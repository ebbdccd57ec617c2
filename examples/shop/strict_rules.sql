-- With these, the shop could never hold the rows that tell the queries in cases.jsonl apart.

-- A purchase is sent in one parcel.
SELECT purchase_id FROM parcel GROUP BY purchase_id HAVING count(*) > 1;

-- No two customers have one name.
SELECT name FROM customer GROUP BY name HAVING count(*) > 1;

-- There are no guests.
SELECT id FROM purchase WHERE customer_id IS NULL;
