SELECT patient_id, max(paid_at) FROM visit GROUP BY patient_id ORDER BY patient_id
