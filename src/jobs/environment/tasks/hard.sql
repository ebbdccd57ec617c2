CREATE TABLE employees (id INTEGER PRIMARY KEY, name TEXT NOT NULL, department TEXT NOT NULL, salary INTEGER NOT NULL);
CREATE TABLE performance_reviews (
    id INTEGER PRIMARY KEY,
    employee_id INTEGER NOT NULL REFERENCES employees (id),
    review_year INTEGER NOT NULL,
    score INTEGER NOT NULL,
    UNIQUE (employee_id, review_year)
);

INSERT INTO employees VALUES
    (1, 'Employee 1', 'Research', 91000), (2, 'Employee 2', 'Logistics', 54000), (3, 'Employee 3', 'Design', 76500),
    (4, 'Employee 4', 'Design', 62000), (5, 'Employee 5', 'Research', 83000), (6, 'Employee 6', 'Logistics', 67500),
    (7, 'Employee 7', 'Research', 72000), (8, 'Employee 8', 'Design', 58500), (9, 'Employee 9', 'Logistics', 49000),
    (10, 'Employee 10', 'Research', 88000);
INSERT INTO performance_reviews VALUES
    (1, 1, 2023, 78), (2, 2, 2023, 84), (3, 3, 2023, 69), (4, 4, 2023, 92), (5, 5, 2023, 95), (6, 6, 2023, 73),
    (7, 7, 2023, 81), (8, 8, 2023, 87), (9, 9, 2023, 64), (10, 10, 2023, 71),
    (11, 1, 2022, 97), (12, 3, 2022, 90), (13, 9, 2022, 88);
