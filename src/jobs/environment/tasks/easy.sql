CREATE TABLE departments (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE employees (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    department_id INTEGER NOT NULL REFERENCES departments (id),
    salary INTEGER NOT NULL
);

INSERT INTO departments VALUES (1, 'Design'), (2, 'Logistics'), (3, 'Research');
INSERT INTO employees VALUES
    (1, 'Employee 1', 3, 91000), (2, 'Employee 2', 2, 54000), (3, 'Employee 3', 1, 76500),
    (4, 'Employee 4', 1, 62000), (5, 'Employee 5', 3, 83000), (6, 'Employee 6', 2, 67500);
