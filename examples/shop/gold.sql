SELECT DISTINCT name FROM customer	shop
SELECT city, count(*) FROM customer GROUP BY city ORDER BY count(*) DESC, city LIMIT 1	shop
SELECT sum(cents) FROM purchase WHERE id IN (SELECT purchase_id FROM parcel)	shop
SELECT c.name, p.cents FROM customer c LEFT JOIN purchase p ON p.customer_id = c.id AND p.status = 'paid'	shop
