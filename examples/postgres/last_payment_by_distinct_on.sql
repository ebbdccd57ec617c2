SELECT DISTINCT ON (patient_id) patient_id, paid_at FROM visit ORDER BY patient_id, paid_at DESC
