-- The revenue of the purchases that have been sent.
SELECT sum(cents) AS revenue
FROM purchase
WHERE id IN (SELECT purchase_id FROM parcel);
