-- Counts a purchase once for each of its parcels.
SELECT sum(cents) AS revenue
FROM purchase
JOIN parcel ON parcel.purchase_id = purchase.id;
