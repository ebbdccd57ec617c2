-- A database on which two queries differ, found by isitright.
-- Load it with: sqlite3 :memory: ".read counterexample.sql"
PRAGMA foreign_keys = OFF;

CREATE TABLE t (a INTEGER, s TEXT);

INSERT INTO t (a, s) VALUES (1, NULL);
INSERT INTO t (a, s) VALUES (1, 'a');

-- The reference:
--   SELECT s FROM t ORDER BY a LIMIT 1;
-- returns 1 row
--   NULL

-- The candidate:
--   SELECT s FROM t ORDER BY a, s DESC LIMIT 1;
-- returns 1 row
--   'a'
